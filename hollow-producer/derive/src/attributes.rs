//! `#[hollow(...)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::meta::ParseNestedMeta;
use syn::punctuated::Punctuated;
use syn::{Attribute, LitInt, LitStr, Result, Token};

#[derive(Default)]
pub(crate) struct Attributes {
    pub(crate) name: Option<String>,
    pub(crate) primary_key: Vec<String>,
    pub(crate) shards: Option<usize>,
    pub(crate) inline: bool,
    pub(crate) skip: bool,
    type_name: Option<String>,
    inner_type_names: [Option<String>; 2],
    hash_key: Option<Vec<String>>,
}

impl Attributes {
    pub(crate) const OF_FIELD: &[&str] = &[
        "name",
        "inline",
        "skip",
        "shards",
        "type_name",
        "element_type_name",
        "key_type_name",
        "value_type_name",
        "hash_key",
    ];

    pub(crate) fn parse(attributes: &[Attribute], allowed: &[&str]) -> Result<Self> {
        let mut parsed = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("hollow")) {
            attribute.parse_nested_meta(|meta| {
                let unknown = || meta.error(format!("expected one of: {}", allowed.join(", ")));
                let word =
                    allowed.iter().find(|word| meta.path.is_ident(word)).ok_or_else(unknown)?;
                parsed.set(word, &meta)
            })?;
        }
        Ok(parsed)
    }

    fn set(&mut self, word: &str, meta: &ParseNestedMeta) -> Result<()> {
        let text = || Result::Ok(Some(meta.value()?.parse::<LitStr>()?.value()));
        let paths = || {
            let list;
            syn::parenthesized!(list in meta.input);
            let paths = Punctuated::<LitStr, Token![,]>::parse_terminated(&list)?;
            Result::Ok(paths.iter().map(LitStr::value).collect::<Vec<_>>())
        };
        match word {
            "name" => self.name = text()?,
            "primary_key" => self.primary_key = paths()?,
            "shards" => self.shards = Some(meta.value()?.parse::<LitInt>()?.base10_parse()?),
            "inline" => self.inline = true,
            "skip" => self.skip = true,
            "type_name" => self.type_name = text()?,
            "element_type_name" | "key_type_name" => self.inner_type_names[0] = text()?,
            "value_type_name" => self.inner_type_names[1] = text()?,
            _ => self.hash_key = Some(paths()?),
        }
        Ok(())
    }

    /// What a field says about the type that it refers to.
    pub(crate) fn type_options(&self) -> TokenStream {
        let (type_name, shards) = (option(self.type_name.as_ref()), option(self.shards));
        let inner_type_names = self.inner_type_names.iter().map(|name| option(name.as_ref()));
        let hash_key = option(self.hash_key.as_ref().map(|paths| quote!(&[#(#paths),*])));
        quote! {
            __t::TypeOptions {
                type_name: #type_name,
                inner_type_names: [#(#inner_type_names),*],
                hash_key: #hash_key,
                shards: #shards,
            }
        }
    }
}

pub(crate) fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(
        quote!(::core::option::Option::None),
        |value| quote!(::core::option::Option::Some(#value)),
    )
}
