//! Lists, sets and maps.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::fmt;
use std::marker::PhantomData;

use super::{Binding, Encoder, Member, Model, Referred, Storage, TypeOptions};
use crate::{Hollow, Kind, Ordinal, Record, Result, Schema, Value};

macro_rules! views {
    ($($(#[$doc:meta])* $view:ident<$($parameter:ident),*>;)*) => {$(
        $(#[$doc])*
        pub struct $view<'a, $($parameter),*> {
            record: Record<'a>,
            binding: &'a Binding,
            types: PhantomData<fn() -> ($($parameter,)*)>,
        }

        impl<'a, $($parameter),*> $view<'a, $($parameter),*> {
            /// The size.
            pub fn len(self) -> usize {
                self.record.size()
            }

            /// Whether the size is 0.
            pub fn is_empty(self) -> bool {
                self.len() == 0
            }

            /// The same record, for generic access.
            pub fn record(self) -> Record<'a> {
                self.record
            }
        }

        impl<$($parameter),*> Copy for $view<'_, $($parameter),*> {}

        impl<$($parameter),*> Clone for $view<'_, $($parameter),*> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$($parameter),*> fmt::Debug for $view<'_, $($parameter),*> {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.record.fmt(formatter)
            }
        }
    )*};
}

views! {
    /// A list, read in place.
    ListView<T>;
    /// A set, read in place.
    SetView<T>;
    /// A map, read in place.
    MapView<K, V>;
}

impl<'a, T: Hollow> ListView<'a, T> {
    /// The element at an index.
    pub fn get(self, index: usize) -> Option<T::View<'a>> {
        T::view(self.record.element(index)?, self.binding)
    }

    /// The elements, in order.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = T::View<'a>> {
        self.record.elements().filter_map(move |element| T::view(element, self.binding))
    }
}

impl<'a, T: Hollow> SetView<'a, T> {
    /// The element with that hash key.
    ///
    /// # Errors
    /// As [`Record::find`].
    pub fn find(self, key: &[Value]) -> Result<Option<T::View<'a>>> {
        Ok(self.record.find(key)?.and_then(|element| T::view(element, self.binding)))
    }

    /// The elements, in no particular order.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = T::View<'a>> {
        self.record.elements().filter_map(move |element| T::view(element, self.binding))
    }
}

impl<'a, K: Hollow, V: Hollow> MapView<'a, K, V> {
    /// The value whose key has that hash key.
    ///
    /// # Errors
    /// As [`Record::find`].
    pub fn find(self, key: &[Value]) -> Result<Option<V::View<'a>>> {
        Ok(self.record.find(key)?.and_then(|value| V::view(value, self.binding)))
    }

    /// The keys and values, in no particular order.
    pub fn iter(self) -> impl Iterator<Item = (K::View<'a>, V::View<'a>)> {
        let binding = self.binding;
        self.record
            .entries()
            .filter_map(move |(key, value)| K::view(key, binding).zip(V::view(value, binding)))
    }
}

impl Model {
    fn declare_inner<T: Hollow>(&mut self, options: &TypeOptions, side: usize) -> String {
        self.declare::<T>(&TypeOptions {
            type_name: options.inner_type_names[side],
            ..TypeOptions::default()
        })
    }

    /// Defines a list or set of `element`, or a map of it to `value`, under Java's name for that.
    pub(crate) fn define_collection(
        &mut self,
        kind: Kind,
        element: &str,
        value: &str,
        options: &TypeOptions,
    ) -> String {
        let usual = if kind == Kind::Map {
            format!("MapOf{element}To{value}")
        } else {
            format!("{kind:?}Of{element}")
        };
        let name = options.type_name.map_or(usual, str::to_owned);
        let key = options.hash_key.map(|paths| paths.iter().map(ToString::to_string).collect());
        let schema = match kind {
            Kind::Map => Schema::map(name, element, value),
            Kind::Set => Schema::set(name, element),
            _ => {
                return self.define(
                    Schema::list(name, element).keyed_by(key.unwrap_or_default()),
                    options.shards,
                );
            }
        };
        self.define(
            schema.keyed_by(key.unwrap_or_else(|| self.default_hash_key(element))),
            options.shards,
        )
    }
}

macro_rules! collections {
    ($($type:ident<$first:ident $(, $second:ident)? $(; $hasher:ident)?>: $kind:ident $view:ident,)*) => {$(
        impl<$first: Hollow, $($second: Hollow,)? $($hasher)?> Member for $type<$first, $($second,)? $($hasher)?> {
            type Storage = Referred;
        }

        impl<$first: Hollow, $($second: Hollow,)? $($hasher: 'static)?> Hollow for $type<$first, $($second,)? $($hasher)?> {
            type View<'a> = $view<'a, $first, $($second)?>;

            fn declare(model: &mut Model, options: &TypeOptions) -> String {
                let inner = [model.declare_inner::<$first>(options, 0), $(model.declare_inner::<$second>(options, 1))?];
                model.define_collection(Kind::$kind, &inner[0], &inner[inner.len() - 1], options)
            }

            #[inline]
            fn add_to(&self, encoder: &mut Encoder, table: usize) -> Result<Ordinal> {
                encoder.record(table, |encoder| self.iter().try_for_each(|item| item.put(encoder, table)))
            }

            #[inline]
            fn view<'a>(record: Record<'a>, binding: &'a Binding) -> Option<Self::View<'a>> {
                Some($view { record, binding, types: PhantomData })
            }
        }
    )*};
}

collections! {
    Vec<T>: List ListView,
    VecDeque<T>: List ListView,
    BTreeSet<T>: Set SetView,
    HashSet<T; S>: Set SetView,
    BTreeMap<K, V>: Map MapView,
    HashMap<K, V; S>: Map MapView,
}

/// What iterating over a collection gives.
trait Item {
    fn put(self, encoder: &mut Encoder, table: usize) -> Result<()>;
}

impl<T: Hollow> Item for &T {
    #[inline]
    fn put(self, encoder: &mut Encoder, table: usize) -> Result<()> {
        <Referred as Storage<T>>::put(self, encoder, table, 0)
    }
}

impl<K: Hollow, V: Hollow> Item for (&K, &V) {
    #[inline]
    fn put(self, encoder: &mut Encoder, table: usize) -> Result<()> {
        self.0.put(encoder, table)?;
        <Referred as Storage<V>>::put(self.1, encoder, table, 1)
    }
}
