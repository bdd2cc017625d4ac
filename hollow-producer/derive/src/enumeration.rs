//! An enum as an object that holds its variant's name.

use heck::ToShoutySnakeCase;
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{DataEnum, DeriveInput, Error, Result};

use crate::attributes::{Attributes, option};

pub(crate) fn derive(input: &DeriveInput, data: &DataEnum) -> Result<TokenStream> {
    let (ident, attributes) = (&input.ident, Attributes::parse(&input.attrs, &["name", "shards"])?);
    let (name, shards) =
        (attributes.name.unwrap_or_else(|| ident.unraw().to_string()), option(attributes.shards));
    let mut names = Vec::new();
    for variant in &data.variants {
        let given = Attributes::parse(&variant.attrs, &["name"])?.name;
        let name =
            given.unwrap_or_else(|| variant.ident.unraw().to_string().to_shouty_snake_case());
        if !variant.fields.is_empty() {
            return Err(Error::new_spanned(
                variant,
                "Hollow has no variants with fields; use a struct of `Option`s",
            ));
        } else if names.contains(&name) {
            return Err(Error::new_spanned(
                variant,
                format!("another variant is stored as {name} too"),
            ));
        }
        names.push(name);
    }
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    Ok(quote! {
        // The view is the enum itself, which must be `Copy`. A name that it lacks reads as null.
        impl __h::Hollow for #ident {
            type View<'a> = Self;

            fn declare(model: &mut __h::Model, options: &__t::TypeOptions) -> ::std::string::String {
                let schema = __h::Schema::object(options.type_name.unwrap_or(#name));
                model.define(schema.field("_name", __h::FieldType::String), options.shards.or(#shards))
            }

            fn add_to(&self, encoder: &mut __t::Encoder, table: usize) -> __h::Result<__h::Ordinal> {
                let name: &str = match *self { #(Self::#variants => #names,)* };
                encoder.record(table, |encoder| encoder.put(table, 0, __h::FieldType::String, name.into()))
            }

            fn view<'a>(record: __h::Record<'a>, binding: &'a __t::Binding) -> ::core::option::Option<Self> {
                let name = __t::Object::new(record, binding).value(0, __h::FieldType::String).as_text()?;
                match &*name.to_str() {
                    #(#names => ::core::option::Option::Some(Self::#variants),)*
                    _ => ::core::option::Option::None,
                }
            }
        }
    })
}
