//! Reads one field's `#[prost(...)]` attribute.

use heck::ToUpperCamelCase;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Meta, Path, Result, Token, Type};

const SCALARS: [&str; 15] = [
    "double", "float", "int32", "int64", "uint32", "uint64", "sint32", "sint64", "fixed32",
    "fixed64", "sfixed32", "sfixed64", "bool", "string", "bytes",
];

pub(crate) struct ProstField {
    form: Form,
    number: i32,
    /// A variant of the runtime's `Presence`.
    presence: TokenStream,
}

enum Form {
    Plain(ValueType),
    Map(ValueType, ValueType),
    Oneof,
    Skipped,
}

enum ValueType {
    Scalar(String),
    Enumeration(Path),
    Message,
}

impl ProstField {
    /// Like `prost`, gives a field without a tag `next_number`, and moves that past the field.
    pub(crate) fn parse(
        field: &impl ToTokens,
        attributes: &[Attribute],
        next_number: &mut i32,
    ) -> Result<Self> {
        let error = |message: &str| Error::new_spanned(field, message);
        let (mut form, mut number, mut presence) = (None, *next_number, None);
        let mut has_default = false;
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("prost")) {
            for meta in
                attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?
            {
                let (key, value) = (meta.path().to_token_stream().to_string(), value_of(&meta));
                match key.as_str() {
                    "tag" | "tags" => {
                        let numbers = value.split(',').filter_map(|n| n.trim().parse().ok());
                        number = numbers.max().ok_or_else(|| error("a tag is a number"))?;
                    }
                    "optional" => presence = Some(quote!(Optional)),
                    "repeated" => presence = Some(quote!(Repeated)),
                    "required" => presence = Some(quote!(Implicit)),
                    "default" => has_default = true,
                    "packed" | "boxed" | "deprecated" => {}
                    "skip" => form = Some(Form::Skipped),
                    "oneof" => form = Some(Form::Oneof),
                    "map" | "hash_map" | "btree_map" => {
                        let (key, value) = value.split_once(',').unwrap_or_default();
                        let parts = ValueType::in_map(key).zip(ValueType::in_map(value));
                        form = parts.map(|(key, value)| Form::Map(key, value));
                    }
                    _ => form = ValueType::parse(&key, &value).map(Form::Plain),
                }
            }
        }
        if has_default && presence.is_none() {
            return Err(error(
                "prost leaves this default off the wire, where queries would read zero; \
                 make the field `optional` or `required`",
            ));
        }
        let form =
            form.ok_or_else(|| error("this field needs a protobuf type that is not a group"))?;
        if !matches!(form, Form::Skipped) {
            *next_number = number + 1;
        }
        Ok(Self { form, number, presence: presence.unwrap_or(quote!(Implicit)) })
    }

    /// The call that adds this field to `fields`.
    pub(crate) fn statement(
        &self,
        name: &str,
        rust_type: &Type,
        presence: Option<TokenStream>,
    ) -> TokenStream {
        let (number, presence) = (self.number, presence.as_ref().unwrap_or(&self.presence));
        match &self.form {
            Form::Plain(value) => {
                let value = value.describer(rust_type);
                quote!(fields.field(#name, #number, __d::Presence::#presence, #value);)
            }
            Form::Map(key, value) => {
                let (key, value) = (key.describer(rust_type), value.describer(rust_type));
                quote!(fields.map(#name, #number, #key, #value);)
            }
            Form::Oneof => quote!(<#rust_type as __d::DescribeOneof>::describe(#name, fields);),
            Form::Skipped => TokenStream::new(),
        }
    }
}

impl ValueType {
    fn parse(name: &str, argument: &str) -> Option<Self> {
        match name {
            "message" => Some(Self::Message),
            "enumeration" => syn::parse_str(argument).ok().map(Self::Enumeration),
            _ => SCALARS.contains(&name).then(|| Self::Scalar(name.to_upper_camel_case())),
        }
    }

    /// Reads `string`, or `enumeration(Path)`.
    fn in_map(text: &str) -> Option<Self> {
        let meta: Meta = syn::parse_str(text).ok()?;
        Self::parse(&meta.path().to_token_stream().to_string(), &value_of(&meta))
    }

    fn describer(&self, rust_type: &Type) -> TokenStream {
        match self {
            Self::Scalar(variant) => {
                let variant = format_ident!("{variant}");
                quote!(|_| __d::FieldType(__d::Type::#variant, None))
            }
            Self::Enumeration(path) => quote!(<#path as __d::Describe>::describe),
            Self::Message => quote!(<#rust_type as __d::Describe>::describe),
        }
    }
}

/// The `value` of `key = "value"`, `key = value` or `key(value)`.
fn value_of(meta: &Meta) -> String {
    let tokens = match meta {
        Meta::Path(_) => TokenStream::new(),
        Meta::List(list) => list.tokens.clone(),
        Meta::NameValue(pair) => pair.value.to_token_stream(),
    };
    syn::parse2::<syn::LitStr>(tokens.clone()).map_or(tokens.to_string(), |text| text.value())
}
