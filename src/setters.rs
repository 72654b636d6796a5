//! Builder methods for the structs of options, which callers cannot write as literals.

/// A chainable method for each field. It stores `into()` of its argument, or else the expression given.
macro_rules! setters {
    ($($(#[$attribute:meta])* $setter:ident($field:ident: $ty:ty) $(=> $value:expr)?;)*) => {$(
        #[doc = concat!("Sets [`", stringify!($field), "`](Self::", stringify!($field), ").")]
        $(#[$attribute])*
        pub fn $setter(self, $field: $ty) -> Self {
            $(let $field = $value;)?
            Self { $field: $field.into(), ..self }
        }
    )*};
}

pub(crate) use setters;
