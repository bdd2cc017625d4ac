//! Keys: paths from a record, through references between objects, to values.

use smallvec::SmallVec;

use super::{Catalog, FieldType, Kind};
use crate::state::Role;
use crate::{Error, Ordinal, Result, Value};

/// Records that a key can be read from: a producer's or a consumer's.
pub(crate) trait Source {
    fn value(
        &self,
        table: usize,
        ordinal: Ordinal,
        field: usize,
        field_type: FieldType,
    ) -> Value<'_>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Path {
    /// A type and one of its fields, at each step.
    pub(crate) steps: Vec<(usize, usize)>,
    pub(crate) field_type: FieldType,
}

impl Path {
    /// Resolves `text` from the type `root`. With `collections`, it may pass through them too.
    pub(crate) fn resolve(
        catalog: &Catalog,
        root: usize,
        text: &str,
        collections: bool,
    ) -> Result<Self> {
        let fail = |why: &str| {
            Error::Schema(format!("the path {text} of type {} {why}", catalog.schemas[root].name))
        };
        let (names, mut extend) = split(text);
        let mut names: Vec<_> = names.rsplit('.').collect();
        let (mut steps, mut table) = (Vec::new(), root);
        // Each round moves to a target, and references have no cycles.
        while let Some(name) = names.pop() {
            let schema = &catalog.schemas[table];
            if schema.kind != Kind::Object && !collections {
                return Err(fail("passes through a collection"));
            }
            let field = catalog.field(table, name)?;
            steps.push((table, field));
            let field_type = schema.fields[field].field_type;
            let is_reference = field_type == FieldType::Reference;
            if names.is_empty() && !(is_reference && extend) {
                return Ok(Self { steps, field_type });
            } else if !is_reference {
                return Err(fail("goes on after a value"));
            }
            table = catalog.target(table, field)?;
            if names.is_empty() {
                let target = &catalog.schemas[table];
                match (target.fields.as_slice(), target.key.as_slice(), target.kind) {
                    ([only], ..) => names.push(&only.name),
                    (_, [path], Kind::Object) => {
                        extend = split(path).1;
                        names.extend(split(path).0.rsplit('.'));
                    }
                    _ => break,
                }
            }
        }
        Err(fail("ends on a reference to several fields; name one, or end the path with `!`"))
    }

    /// The value at the end of the path, starting from its step `from`.
    #[inline(always)]
    pub(crate) fn value_from<'a>(
        &self,
        source: &'a impl Source,
        from: usize,
        start: Ordinal,
    ) -> Value<'a> {
        let mut ordinal = start;
        let Some((&(table, field), references)) = self.steps[from..].split_last() else {
            return Value::Reference(start);
        };
        for &(table, field) in references {
            match source.value(table, ordinal, field, FieldType::Reference) {
                Value::Reference(target) => ordinal = target,
                _ => return Value::Null,
            }
        }
        source.value(table, ordinal, field, self.field_type)
    }

    /// Whether no reference on the way is null.
    pub(crate) fn reaches_last_step(&self, source: &impl Source, start: Ordinal) -> bool {
        let on_the_way = Self {
            steps: self.steps[..self.steps.len() - 1].to_vec(),
            field_type: FieldType::Reference,
        };
        !on_the_way.value_from(source, 0, start).is_null()
    }
}

/// A path without its `!`, and whether it had none.
fn split(path: &str) -> (&str, bool) {
    path.strip_suffix('!').map_or((path, true), |names| (names, false))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Key {
    pub(crate) table: usize,
    pub(crate) paths: Vec<Path>,
}

impl Key {
    pub(crate) fn resolve(
        catalog: &Catalog,
        table: usize,
        paths: &[impl AsRef<str>],
    ) -> Result<Self> {
        Self::resolve_through(catalog, table, paths, false)
    }

    pub(crate) fn resolve_through(
        catalog: &Catalog,
        table: usize,
        paths: &[impl AsRef<str>],
        collections: bool,
    ) -> Result<Self> {
        if paths.is_empty() {
            return Err(Error::Schema("a key needs at least one path".into()));
        }
        let paths =
            paths.iter().map(|path| Path::resolve(catalog, table, path.as_ref(), collections));
        Ok(Self { table, paths: paths.collect::<Result<_>>()? })
    }

    #[inline]
    pub(crate) fn values<'a, S: Source>(
        &self,
        source: &'a S,
        ordinal: Ordinal,
    ) -> impl Iterator<Item = Value<'a>> {
        self.paths.iter().map(move |path| path.value_from(source, 0, ordinal))
    }

    #[inline]
    pub(crate) fn matches(&self, source: &impl Source, ordinal: Ordinal, wanted: &[Value]) -> bool {
        self.paths
            .iter()
            .zip(wanted)
            .all(|(path, wanted)| path.value_from(source, 0, ordinal) == *wanted)
    }

    pub(crate) fn roles(&self) -> impl Iterator<Item = Role> {
        self.paths.iter().map(|path| Role::of(path.field_type))
    }

    /// A caller's values as this key's fields hold them.
    #[inline]
    pub(crate) fn fit<'a>(&self, values: &[Value<'a>]) -> Result<SmallVec<[Value<'a>; 4]>> {
        let mut fitted = SmallVec::new();
        for (value, path) in values.iter().zip(&self.paths) {
            fitted.push(value.fitted(path.field_type).ok_or_else(|| self.misfit(values))?);
        }
        if values.len() == self.paths.len() { Ok(fitted) } else { Err(self.misfit(values)) }
    }

    #[cold]
    fn misfit(&self, values: &[Value]) -> Error {
        let types: Vec<_> = self.paths.iter().map(|path| path.field_type.name()).collect();
        Error::Schema(format!("the key is ({}), which {values:?} does not fit", types.join(", ")))
    }
}
