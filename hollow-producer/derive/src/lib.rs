#![doc = include_str!("../README.md")]

mod attributes;
mod enumeration;
mod object;

use quote::quote;
use syn::{Data, DeriveInput, Error};

/// Makes a struct, or an enum of unit variants, a Hollow type. The `typed` module of
/// `stratal-hollow-producer` gives the mapping and the attributes.
#[proc_macro_derive(Hollow, attributes(hollow))]
pub fn derive_hollow(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(input as DeriveInput);
    let name = &input.ident;
    let items = match &input.data {
        _ if !input.generics.params.is_empty() => {
            Err(Error::new_spanned(&input.generics, "a generic type has no one schema"))
        }
        Data::Struct(data) => object::derive(&input, data),
        Data::Enum(data) => enumeration::derive(&input, data).map(|hidden| (quote!(), hidden)),
        Data::Union(_) => Err(Error::new_spanned(name, "Hollow has no unions")),
    };
    let scoped = |(visible, hidden)| {
        quote! {
            #visible
            const _: () = {
                use ::stratal_hollow_producer as __h;
                use ::stratal_hollow_producer::typed as __t;
                impl __t::Member for #name {
                    type Storage = __t::Referred;
                }
                #hidden
            };
        }
    };
    items.map_or_else(Error::into_compile_error, scoped).into()
}
