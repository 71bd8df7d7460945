"""A file is read whole and right, or refused with its line, the node and the reason."""

import pytest

from bnlang.diagnostics import Error
from tests.formats.support import FARMS, SAMPLES, contents, edited, read, refusal

ENTITY = '<!ENTITY a "aaaaaaaaaa"><!ENTITY b "&a;&a;&a;"><!ELEMENT'


@pytest.mark.parametrize(
    ("sample", "changes", "line", "words"),
    [
        ("farm.bif", ("  (dry, sand) 0.3, 0.7;\n", ""), 21, "`Crop` for `Season = dry, Soil = sand` is missing"),
        ("farm.bif", ("(dry, sand)", "(dry, clay)"), 26, "given twice, first on line 22"),
        ("farm.bif", ("(dry, sand)", "(sand, dry)"), 26, "`sand`, which is no state of `Season`"),
        ("farm.bif", ("(dry, loam)", "(dry)", "(dry, sand)", "(loam, dry, sand)"), 25, "1 label, and `Crop` has 2"),
        ("farm.bif", ("0.2, 0.8", "0.2", "0.3, 0.7", "0.8, 0.3, 0.7"), 25, "1 number, and `Crop` has 2 states"),
        ("farm.bif", ("0.3, 0.7", "0,3 0,7"), 26, "4 numbers"),
        ("farm.bif", ("0.3, 0.7", ""), 26, "0 numbers"),
        ("farm.bif", ("0.3, 0.7", "0.3, 0.68"), 26, "`Season = dry, Soil = sand` sums to 0.98"),
        ("farm.bif", ("0.3, 0.7;", "0.3, 0.7"), 26, "`(wet`, which is not a number"),
        ("farm.bif", ("(wet, loam)", "property function max; (wet, loam)"), 27, "function `max`"),
        ("farm.bif", ("[ 3 ]", "[ 999999999999 ]"), 10, "`Soil` is declared with 999,999,999,999 states"),
        ("farm.bif", ("clay, loam", "3, 3.0"), 9, "`Soil` has the state `3` twice"),
        ("farm.bif", ("variable Crop", "variable Soil"), 12, "`Soil` is declared twice, first on line 9"),
        ("farm.bif", ("( Soil )", "( Season )"), 18, "`Season` are given in two tables"),
        ("farm.bif", ("Season, Soil", "Season, Soyl"), 21, "`Soyl`, which is not declared"),
        ("farm.bif", ("Season, Soil", "Season, Season"), 21, "`Crop` lists a parent twice"),
        ("farm.bif", ("( Soil )", "( Soil | Crop )"), 18, "`Soil -> Crop -> Soil`"),
        ("farm.bif", ("( Soil )", "( Soil | Soil )"), 18, "`Soil -> Soil`"),
        ("farm.bif", ("discrete [ 3 ] { clay, loam, sand }", "continuous"), 10, "`Soil` is a `continuous`"),
        ("farm.bif", ("table 0.25, 0.75;", "table 0.25, 0.75; table 1, 0;"), 16, "`table` is given twice"),
        ("farm.bif", ("priors */", "priors"), 19, "found `/* as old"),
        ("farm_quoted.bif", (" 3.5E-1", ""), 14, "`Crop` has 11 numbers, and needs 12"),
        ("farm.net", ("node Crop", "decision Crop"), 10, "`Crop` is a decision node"),
        ("farm.net", ("node Crop", "utility Crop"), 10, "`Crop` is a utility node"),
        ("farm.net", ("node Crop", "continuous node Crop"), 10, "`Crop` is a continuous node"),
        ("farm.net", ("node Crop", "discrete function Crop"), 10, "`Crop` is a function node"),
        ("farm.net", ("node Crop", "temporal Then : Crop"), 10, "`Then` is a temporal clone"),
        ("farm.net", ("node Crop", "instance Barn : Shed ()"), 10, "`Barn` is an instance"),
        ("farm.net", ("data = (0.5 0.3 0.2)", "model_data = (Binomial (2, 0.5))"), 12, "`Soil` has a formula"),
        ("farm.net", ("potential (Soil) { data = (0.5 0.3 0.2); }", ""), 9, "`Soil` has no table"),
        ("farm.net", ("(Soil)", "(Soil Season)"), 12, "one node before the bar"),
        ("farm.net", ("experience", "data"), 15, "`data` is given twice"),
        ("farm.dne", ("CONSTANT", "DECISION"), 4, "`Caption` is a decision node"),
        ("farm.dne", ("node Caption { kind = CONSTANT", "param Stub { kind = DISCONNECTED"), 4, "disconnected"),
        ("farm.dne", ("(Season, Soil)", "(Season, Caption)"), 4, "`Caption` is a constant used as a parent"),
        ("farm.dne", ("node Crop", "nod Crop"), 19, "`nod Crop` has a table"),
        ("farm.dne", ("node Soil", "node Soil (Season)"), 14, "`Soil` uses inheritance"),
        ("farm.dne", ("discrete = TRUE", "delays = ((0), (1))"), 19, "`Crop` is a temporal node"),
        ("farm.dne", ("states = (clay, loam, sand)", "discrete = FALSE"), 14, "`Soil` is a continuous node"),
        ("farm.dne", ("states = (clay, loam, sand)", "numstates = 99999999999"), 14, "too many states"),
        ("farm.dne", ("probs = (0.5, 0.3, 0.2)", 'equation = "x"'), 14, "`Soil` has a formula"),
        ("farm.dne", ("((0.4, 0.6), (0.55, 0.45), (0.65, 0.35))", ""), 24, "has 6 numbers, and needs 12"),
        ("farm.dsc", ("(1, 0)", "(0, 0)"), 21, "given twice"),
        ("farm.dsc", ("(0, 2)", "(0, 3)"), 24, "`3`, which is no state of `Soil`"),
        ("farm.dsc", ("default :", ""), 25, "`Crop` has no labels"),
        ("farm.dsc", ("  (0, 0)", "function : max; (0, 0)"), 20, "`function : max;`"),
        ("farm.uai", ("BAYES", "MARKOV"), 1, "MARKOV"),
        ("farm.uai", ("3 0 1 2", "3 0 1 2  # Crop"), 5, "aGrUM"),
        ("farm.uai", ("BAYES\n3", "BAYES\n99999999999"), 2, "too many variables"),
        ("farm.uai", ("2 3 2", "2 99999999999 2"), 3, "too many states of `X1`"),
        ("farm.uai", ("\n12\n", "\n99999999999\n"), 9, "too many cells"),
        ("farm.uai", ("3 0 1 2", "3 0 7 2"), 9, "`X7`, which is not declared"),
        ("farm.uai", ("0.25 0.75", "0.25 0.75\n1 0"), 16, "nothing after the last table"),
        ("farm.xmlbif", ("<!ELEMENT", ENTITY), 3, "entities are never expanded"),
        ("farm.xmlbif", ("<!ELEMENT", '<!ENTITY a SYSTEM "a.txt"><!ELEMENT'), 3, "entities are never expanded"),
        ("farm.xdsl", ("<smile", '<!DOCTYPE smile SYSTEM "a.dtd"><smile', "clay", "c&x;"), 2, "`&x;`"),
        ("farm.xmlbif", ('nature">\n  <NAME>Soil', 'decision">\n  <NAME>Soil'), 12, "`Soil` is a decision node"),
        ("farm.xmlbif", ('"0.3"', '"0.5"'), 5, "version `0.5`"),
        ("farm.xmlbif", ("DEFINITION", "PROBABILITY"), 18, "`<PROBABILITY>`"),
        ("farm.xmlbif", ("<!-- wet -->", "<B/>"), 22, "`<B>`"),
        ("farm.xmlbif", ("</BIF>", "<NETWORK/></BIF>"), 25, "`<NETWORK>` is given twice"),
        ("farm.xmlbif", ("<BIF", "<XMLBIF", "</BIF", "</XMLBIF"), 5, "UnBBayes"),
        ("farm.xmlbif", ("Time", "Tëmps ✓", "<FOR>Soil", "<FOR>Soyl"), 19, "`Soyl`"),
        ("farm_v02.xml", ("<FOR>Soil</FOR>", "<FOR>Soil</FOR><ENTRY/>"), 11, "`Soil` holds `<ENTRY>`"),
        ("farm.xdsl", ('id="Soil"', 'id="Soil" dynamic="plate"'), 8, "`Soil` is a temporal node"),
        ("farm.xdsl", ("</nodes>", '</nodes><dynamic><cpt id="Soil"/></dynamic>'), 17, "`Soil` is a temporal node"),
        ("farm.xdsl", ('name="farm"', 'app="aGrUM 4.0.0"'), 19, "order of parents is in doubt"),
        ("gates.xdsl", ("noisymax", "noisyadder"), 16, "`Rot` is a noisyadder node"),
        ("gates.xdsl", ("noisymax", "equation"), 16, "`Rot` is an equation node"),
        ("gates.xdsl", ("1 0 2 0 1", "1 0 2 0 0"), 20, "strengths of `Rot`"),
        ("gates.xdsl", ("0.04 0.95", "0.04 0.5"), 20, "`Rot` for `distribution = 6` sums to 0.55"),
        ("gates.xdsl", ("0.2 0.3 0.5", "0.5 0.5 1e-200", "0.4 0.4 0.2", "0.5 0.5 1e-200"), 20, "below 1e-300"),
        ("gates.xdsl", ("deep deep", "deep"), 14, "`Mud` gives 5 states, and needs 6"),
        ("gates.xdsl", ("deep deep", "deep wet"), 14, "`wet` is not a state of `Mud`"),
    ],
)
def test_a_refusal_gives_the_line_and_the_reason(sample, changes, line, words):
    problem = refusal(edited(sample, *changes))
    assert words in problem.message
    assert problem.span.line == line


@pytest.mark.parametrize("sample", FARMS)
@pytest.mark.parametrize(
    ("first", "second", "code"),
    [
        ("0", "0", "row-sum"),
        ("1e999", "0", "row-sum"),
        ("1e308", "1e308", "row-sum"),
        ("-0.25", "1.25", "bad-probability"),
        ("nan", "1", "malformed-file"),
        ("inf", "1", "malformed-file"),
        ("0.2_5", "0.75", "malformed-file"),
        ("0x0", "1", "malformed-file"),
        ("9e-301", "1", "limit"),
        ("1e-400", "1", "limit"),
        ("0." + "0" * 400 + "1", "1", "limit"),
    ],
    ids=lambda word: word[:8],
)
def test_what_is_no_distribution_is_refused_in_every_format(sample, first, second, code):
    problem = refusal(edited(sample, "0.25", first, "0.75", second))
    assert problem.code == code
    assert "`Season`" in problem.message or "`X0`" in problem.message


@pytest.mark.parametrize("sample", sorted(path.name for path in SAMPLES.iterdir()))
def test_a_file_cut_anywhere_is_an_error_and_not_a_smaller_network(sample):
    text = edited(sample).rstrip().removesuffix(";")
    assert contents(read(text, sample).network)
    for end in range(len(text)):
        with pytest.raises(Error) as caught:
            read(text[:end], sample)
        assert caught.value.diagnostics[0].span.line <= text.count("\n", 0, end) + 1


@pytest.mark.parametrize(("parents", "children", "words"), [(40, 1, "parents"), (29, 1, "table"), (24, 9, "all")])
def test_sizes_are_checked_before_any_table_is_filled(parents, children, words, monkeypatch):
    monkeypatch.setattr("bnlang.formats.labelled.table", None)
    roots = [f"R{i}" for i in range(parents)]
    headers = roots + [f"C{i} | {', '.join(roots)}" for i in range(children)]
    block = "variable {} {{ type discrete[2] {{a, b}}; }} probability ({}) {{ default 0.5 0.5; }}"
    problem = refusal("\n".join(block.format(header.split()[0], header) for header in headers))
    assert problem.code == "limit"
    assert words in problem.message
