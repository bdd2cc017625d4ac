//! A struct as an object, and its view.

use heck::ToLowerCamelCase;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{DataStruct, DeriveInput, Error, Ident, Result};

use crate::attributes::{Attributes, option};

struct Field<'a> {
    ident: &'a Ident,
    name: String,
    /// The `Storage` implementation, as a qualified path.
    storage: TokenStream,
    options: TokenStream,
}

fn fields(data: &DataStruct) -> Result<Vec<Field<'_>>> {
    let mut fields = Vec::new();
    for field in &data.fields {
        let ident = field
            .ident
            .as_ref()
            .ok_or_else(|| Error::new_spanned(field, "a Hollow field needs a name"))?;
        let (attributes, ty) = (Attributes::parse(&field.attrs, Attributes::OF_FIELD)?, &field.ty);
        if attributes.skip {
            continue;
        }
        let way = if attributes.inline {
            quote!(__t::Inline)
        } else {
            quote_spanned!(ty.span()=> <#ty as __t::Member>::Storage)
        };
        fields.push(Field {
            ident,
            storage: quote_spanned!(ty.span()=> <#way as __t::Storage<#ty>>),
            options: attributes.type_options(),
            name: attributes
                .name
                .unwrap_or_else(|| ident.unraw().to_string().to_lower_camel_case()),
        });
    }
    Ok(fields)
}

/// A key's path may start with a field's Rust name.
fn stored_path(path: &str, fields: &[Field]) -> String {
    let (first, rest) = path.split_at(path.find(['.', '!']).unwrap_or(path.len()));
    let is_stored_name = fields.iter().any(|field| field.name == first);
    let field = fields.iter().find(|field| !is_stored_name && field.ident.unraw() == first);
    field.map_or_else(|| path.to_owned(), |field| format!("{}{rest}", field.name))
}

/// Returns the view's definition, and the implementations.
pub(crate) fn derive(input: &DeriveInput, data: &DataStruct) -> Result<(TokenStream, TokenStream)> {
    let DeriveInput { ident, vis, .. } = input;
    let attributes = Attributes::parse(&input.attrs, &["name", "primary_key", "shards"])?;
    let (fields, view) = (fields(data)?, format_ident!("{}View", ident.unraw()));
    let name = attributes.name.unwrap_or_else(|| ident.unraw().to_string());
    let (key, shards) = (
        attributes.primary_key.iter().map(|path| stored_path(path, &fields)),
        option(attributes.shards),
    );

    let declarations = fields.iter().map(|Field { name, storage, options, .. }| {
        quote!(let schema = #storage::declare(schema, #name, model, &#options);)
    });
    let puts = fields.iter().enumerate().map(|(position, Field { ident, storage, .. })| {
        quote!(#storage::put(&self.#ident, encoder, table, #position)?;)
    });
    let accessors =
        fields.iter().enumerate().map(|(position, Field { ident, name, storage, .. })| {
            let doc = format!("The field `{name}`, unless it is null.");
            quote! {
                #[doc = #doc]
                #[inline(always)]
                #vis fn #ident(self) -> ::core::option::Option<#storage::View<'a>> {
                    #storage::read(self.0, #position)
                }
            }
        });

    let doc = format!("A [`{ident}`] in a state, read in place.");
    let definition = quote! {
        #[doc = #doc]
        #[derive(Clone, Copy, Debug)]
        #vis struct #view<'a>(::stratal_hollow_producer::typed::Object<'a>);
    };
    let implementations = quote! {
        #[allow(dead_code, private_interfaces, clippy::wrong_self_convention)]
        impl<'a> #view<'a> {
            #(#accessors)*
        }

        impl<'a> ::core::convert::From<#view<'a>> for __h::Record<'a> {
            fn from(view: #view<'a>) -> Self {
                view.0.record()
            }
        }

        impl __h::Hollow for #ident {
            type View<'a> = #view<'a>;

            fn declare(model: &mut __h::Model, options: &__t::TypeOptions) -> ::std::string::String {
                let schema = __h::Schema::object(options.type_name.unwrap_or(#name));
                #(#declarations)*
                let key: &[&str] = &[#(#key),*];
                model.define(schema.keyed_by(key.iter().copied()), options.shards.or(#shards))
            }

            #[allow(unused_variables)]
            fn add_to(&self, encoder: &mut __t::Encoder, table: usize) -> __h::Result<__h::Ordinal> {
                encoder.record(table, |encoder| {
                    #(#puts)*
                    ::core::result::Result::Ok(())
                })
            }

            #[inline(always)]
            fn view<'a>(record: __h::Record<'a>, binding: &'a __t::Binding) -> ::core::option::Option<#view<'a>> {
                ::core::option::Option::Some(#view(__t::Object::new(record, binding)))
            }
        }
    };
    Ok((definition, implementations))
}
