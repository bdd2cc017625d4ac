#![doc = include_str!("../README.md")]

mod attribute;

use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DataEnum, DataStruct, DeriveInput, Error, Ident, Result};

use crate::attribute::ProstField;

/// Describes a `prost` message, enumeration or oneof.
#[proc_macro_derive(Describe, attributes(prost))]
pub fn derive_describe(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(input as DeriveInput);
    let name = &input.ident;
    let items = match &input.data {
        _ if !input.generics.params.is_empty() => {
            Err(Error::new_spanned(&input.generics, "a generic type has no one description"))
        }
        Data::Struct(data) => message(name, data),
        Data::Enum(data) if data.variants.iter().all(|variant| variant.fields.is_empty()) => {
            Ok(enumeration(name, data))
        }
        Data::Enum(data) => oneof(name, data),
        Data::Union(_) => Err(Error::new_spanned(name, "a union cannot be described")),
    };
    let scoped = |items| {
        quote! {
            const _: () = {
                use ::stratal_record_layer::__derive as __d;
                #items
            };
        }
    };
    items.map_or_else(Error::into_compile_error, scoped).into()
}

fn message(name: &Ident, data: &DataStruct) -> Result<TokenStream> {
    let mut next_number = 1;
    let mut statements = Vec::new();
    for field in &data.fields {
        let unnamed = || Error::new_spanned(field, "a described field needs a name");
        let field_name = field.ident.as_ref().ok_or_else(unnamed)?.unraw().to_string();
        let prost = ProstField::parse(field, &field.attrs, &mut next_number)?;
        statements.push(prost.statement(&field_name, &field.ty, None));
    }
    let text = name.unraw().to_string();
    Ok(quote! {
        impl __d::Describe for #name {
            fn describe(description: &mut __d::Description) -> __d::FieldType {
                description.message::<Self>(#text, |fields| { #(#statements)* })
            }
        }

        impl __d::Name for #name {
            const NAME: &'static str = #text;
            const PACKAGE: &'static str = "";
        }
    })
}

fn enumeration(name: &Ident, data: &DataEnum) -> TokenStream {
    let values = data.variants.iter().map(|variant| {
        let (variant, text) = (&variant.ident, variant.ident.unraw().to_string());
        quote!((#text, Self::#variant as i32))
    });
    let text = name.unraw().to_string();
    quote! {
        impl __d::Describe for #name {
            fn describe(description: &mut __d::Description) -> __d::FieldType {
                description.enumeration::<Self>(#text, &[#(#values),*])
            }
        }
    }
}

fn oneof(name: &Ident, data: &DataEnum) -> Result<TokenStream> {
    let mut statements = Vec::new();
    for variant in &data.variants {
        let empty = || Error::new_spanned(variant, "a variant of a oneof holds one value");
        let value = variant.fields.iter().next().ok_or_else(empty)?;
        let prost = ProstField::parse(variant, &variant.attrs, &mut 1)?;
        let field_name = variant.ident.unraw().to_string().to_snake_case();
        statements.push(prost.statement(&field_name, &value.ty, Some(quote!(Oneof(name)))));
    }
    Ok(quote! {
        impl __d::DescribeOneof for #name {
            fn describe(name: &str, fields: &mut __d::Fields<'_>) {
                #(#statements)*
            }
        }
    })
}
