use fastrand::Rng;
use stratal_record_layer::{Element, Tuple};

fn element(random: &mut Rng, depth: u32) -> Element {
    let bytes = |random: &mut Rng| {
        Vec::from_iter((0..random.u8(..4)).map(|_| [0, 1, 0x7f][random.usize(..3)]))
    };
    match random.u8(..if depth < 3 { 7 } else { 6 }) {
        0 => Element::Null,
        1 => {
            Element::Bytes(bytes(random).into_iter().map(|byte: u8| byte.wrapping_neg()).collect())
        }
        2 => Element::String(String::from_utf8(bytes(random)).unwrap()),
        3 => Element::Int(random.i128(..) >> random.u32(..128)),
        4 => Element::Double(f64::from_bits(random.u64(..))),
        5 => Element::Bool(random.bool()),
        _ => Element::Tuple(tuple(random, depth + 1)),
    }
}

fn tuple(random: &mut Rng, depth: u32) -> Tuple {
    (0..random.u8(..4)).map(|_| element(random, depth)).collect()
}

#[test]
fn packing_round_trips_and_keeps_order() {
    let mut random = Rng::with_seed(1);
    for _ in 0..20_000 {
        let [a, b] = [(); 2].map(|()| tuple(&mut random, 0));
        assert_eq!(format!("{:?}", Tuple::unpack(&a.pack()).unwrap()), format!("{a:?}"));
        assert_eq!(a.pack().cmp(&b.pack()), a.cmp(&b), "{a} {b}");
    }
}

#[test]
fn both_forms_of_the_largest_u64_are_read() {
    let long = [&[0x1d, 8][..], &[0xff; 8]].concat();
    assert_eq!(Tuple::unpack(&long).unwrap(), Tuple::from(u64::MAX));
    assert_eq!(Tuple::from(u64::MAX).pack(), [&[0x1c][..], &[0xff; 8]].concat());
}

#[test]
fn what_is_no_tuple_is_refused() {
    let too_deep = vec![5; 100_000];
    for bytes in [&b"\x02open"[..], b"\x02\xc3\x00", b"\x16\x01", b"\x21\x00", b"\xff", &too_deep] {
        assert!(Tuple::unpack(bytes).is_err(), "{:?}", &bytes[..1]);
    }
}
