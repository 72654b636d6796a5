//! Users' structs in queries.

/// Declares structs that queries can hold.
///
/// For each struct `S`, [`Q<S>`](crate::collections::Q) is a struct with the same fields, each a query.
///
/// ```
/// use graphq::collections::{List, Q, record};
///
/// record! {
///     #[derive(Debug, PartialEq)]
///     struct Point { x: f64, y: f64 }
/// }
///
/// let points = List::from(vec![Point { x: 1.0, y: 2.0 }]);
/// let mirrored = points.map(|point| Q::<Point> { x: -point.x, ..point });
/// assert_eq!(graphq::Engine::new().collect(mirrored)?, [Point { x: -1.0, y: 2.0 }]);
/// # Ok::<(), graphq::Error>(())
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __record {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $ty:ty),+ $(,)?
        }
    )+) => {$(
        $(#[$attribute])*
        $visibility struct $name {
            $($(#[$field_attribute])* $field_visibility $field: $ty),+
        }

        const _: () = {
            use $crate::collections::internal as __graphq;

            /// The fields, as queries.
            #[derive(Clone)]
            $visibility struct LazyFields {
                $(#[doc = stringify!($field)] $field_visibility $field: $crate::collections::Q<$ty>),+
            }

            impl $crate::collections::Data for $name {
                type Lazy = LazyFields;

                const SHAPE: __graphq::Shape = __graphq::Shape::Record(&[
                    $((stringify!($field), <$ty as $crate::collections::Data>::SHAPE)),+
                ]);

                fn from_term(term: __graphq::Term) -> LazyFields {
                    let mut fields = 0..;
                    let mut next = || term.field(fields.next().unwrap_or_default());
                    LazyFields { $($field: <$ty as $crate::collections::Data>::from_term(next())),+ }
                }

                fn write<'a>(values: impl Iterator<Item = Option<&'a Self>> + Clone) -> __graphq::Columns {
                    __graphq::Columns::record(vec![$(
                        <$ty as $crate::collections::Data>::write(values.clone().map(|value| Some(&value?.$field)))
                    ),+])
                }

                fn read(columns: &__graphq::Columns, row: usize) -> Option<Self> {
                    let mut fields = columns.fields();
                    Some(Self { $($field: <$ty as $crate::collections::Data>::read(fields.next()?, row)?),+ })
                }
            }

            // The binder keeps a bound that does not hold from being an error here.
            impl $crate::collections::Flat for $name where $(for<'a> $ty: $crate::collections::Flat),+ {}

            $crate::__record!(@query $name, $name, $($field: $ty),+);
            $crate::__record!(@query $name, LazyFields, $($field: $ty),+);
        };
    )+};
    (@query $name:ident, $holder:ident, $($field:ident: $ty:ty),+) => {
        impl $crate::collections::Query<$name> for $holder {
            fn into_term(self) -> $crate::collections::internal::Term {
                $crate::collections::internal::Term::record(vec![
                    $($crate::collections::Query::<$ty>::into_term(self.$field)),+
                ])
            }
        }
    };
}
