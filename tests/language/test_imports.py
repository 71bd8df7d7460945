import math

import pytest

import bnlang
from tests.formats.test_reading import noisy_or_text

LIBRARY = "variable A, B\nP(A) = 0.2\nP(B | A) { true: 0.9; false: 0.1 }\n"


@pytest.fixture(params=["library.bn", "library.bif"])
def importing(request, tmp_path):
    """Loads a model that imports `LIBRARY`, which has no edges written."""
    (tmp_path / "library.bn").write_text(LIBRARY)
    bnlang.load(tmp_path / "library.bn").save(tmp_path / "library.bif")

    def load(source):
        (tmp_path / "main.bn").write_text(f'import "{request.param}"\n{source}')
        return bnlang.load(tmp_path / "main.bn")

    return load


def test_an_edge_out_of_an_import_leaves_its_parents(importing):
    assert importing("variable C\nB -> C\nC := B").query("P(c)") == pytest.approx(0.26)


def test_an_edge_into_an_import_must_agree_with_its_table(importing):
    assert importing("A -> B").parents("B") == ("A",)
    with pytest.raises(bnlang.ModelError, match="an edge leads from `C` to `B`"):
        importing("variable C\nC ~ 0.5\nA, C -> B")


def test_imported_edges_hold_for_entries_in_the_importing_file(tmp_path):
    (tmp_path / "graph.bn").write_text("variable M, S\nM -> S")
    (tmp_path / "main.bn").write_text('import "graph.bn"\nP(M) = 0.1; P(S | M) = 0.5; P(M | S) = 0.25')
    assert bnlang.load(tmp_path / "main.bn").query("P(s)") == pytest.approx(0.2)


def test_a_wide_imported_gate_beside_other_variables_and_gates(tmp_path):
    (tmp_path / "wide.xdsl").write_text(noisy_or_text(40, 0.01))
    lines = ["variable Seen, X[1..20]", "for i in 1..20 { X[i] ~ 0.01 }", "Seen := E or any(X[1..20])"]
    (tmp_path / "main.bn").write_text("\n".join(['import "wide.xdsl"', *lines]))
    model = bnlang.load(tmp_path / "main.bn")
    quiet = 0.99 * math.prod(1 - 0.005 * i for i in range(1, 41))
    assert model.query("P(not Seen)") == pytest.approx(quiet * 0.99**20)
    assert len(model.marginals()) == 62 and len(model.parents("E")) == 40


@pytest.mark.parametrize("order", [("tables", "more"), ("more", "tables")])
def test_the_order_of_imports_does_not_matter(order, tmp_path):
    (tmp_path / "names.bn").write_text("variable A, B")
    (tmp_path / "tables.bn").write_text('import "names.bn"\nP(A) = 0.2; P(B | A) = 0.9; P(B | not A) = 0.1')
    (tmp_path / "more.bn").write_text('import "names.bn"\nvariable C\nB -> C\nC := B')
    (tmp_path / "main.bn").write_text("".join(f'import "{name}.bn"\n' for name in order))
    assert bnlang.load(tmp_path / "main.bn").query("P(c)") == pytest.approx(0.26)
