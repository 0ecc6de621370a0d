//! Rules and sizes.

use vivarium_cells::pattern::{Rule, Torus, read_rule};

#[test]
fn rules_are_read_in_every_spelling() {
    for text in ["B3/S23", "b3s23", "23/3", "S23/B3", "s32b3", "Life", " B3 / S23 ", "Conway's Life"] {
        assert_eq!(read_rule(text), Ok((Rule::default(), None)), "{text}");
    }
    for (text, shown) in [("B2/S", "B2/S"), ("/2", "B2/S"), ("B234", "B234/S"), ("012345678/", "B/S012345678")] {
        assert_eq!(read_rule(text).unwrap().0.to_string(), shown);
    }
    for (text, width, height) in [("B3/S23:T64,48", 64, 48), ("life:t3, 5", 3, 5), ("23/3:T9", 9, 9)] {
        assert_eq!(read_rule(text), Ok((Rule::default(), Some(Torus { width, height }))), "{text}");
    }
}

#[test]
fn a_refusal_names_the_rule_and_its_family() {
    for (text, family) in [
        ("B03/S23", "B0"),
        ("23/03", "B0"),
        ("345/2/4", "Generations"),
        ("B2/S/C3", "Generations"),
        ("g4b2s345", "Generations"),
        ("B2-a/S12", "Hensel"),
        ("B3/S2-i34q", "Hensel"),
        ("B2/S34H", "hexagonal"),
        ("B13/S012V", "von Neumann"),
        ("R5,C0,M1,S34..58,B34..45,NM", "Larger than Life"),
        ("LifeHistory", "multi-state"),
        ("W110", "one-dimensional"),
        ("MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAA", "MAP rule"),
        ("B3/S23:P30,20", "bounded plane"),
        ("B3/S23:K30*,20", "Klein bottle"),
        ("B3/S23:C30,20", "cross-surface"),
        ("B3/S23:S30", "sphere"),
        ("B3/S23:T0,20", "tube"),
        ("B3/S23:T30+5,20", "shifted"),
        ("B39/S23", "unknown"),
        ("23", "unknown"),
        ("", "unknown"),
    ] {
        let message = read_rule(text).unwrap_err().to_string();
        assert!(message.contains(family) && message.contains(&text[..text.len().min(30)]), "{message}");
    }
}

#[test]
fn a_torus_has_sides_within_the_limits() {
    assert_eq!("3X1048576".parse(), Ok(Torus { width: 3, height: Torus::MAX_SIDE }));
    for text in ["2x9", "9x1048577", "9x99999999999", "-9x9", "64", "9x9x9"] {
        assert!(text.parse::<Torus>().unwrap_err().to_string().contains("from 3 to 1048576"), "{text}");
    }
}
