"""The checker's passes, in order."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from bnlang import formats
from bnlang.checker import lets, questions
from bnlang.checker.assembly import assemble
from bnlang.checker.builder import Builder
from bnlang.checker.declarations import Declarations
from bnlang.checker.expressions import Resolver, ValueResolver
from bnlang.checker.imports import Loader, Read, ReadForeign, Unit
from bnlang.checker.interventions import check_interventions
from bnlang.checker.program import Program, Question
from bnlang.checker.report import Report, in_loop
from bnlang.checker.statements import Placed, Unroller, has_question, misplaced_names
from bnlang.checker.tables import skeleton
from bnlang.collector import collector_paused
from bnlang.diagnostics import Diagnostic, Error, Fix, Source, Span, error, failure, listing
from bnlang.files import read_source
from bnlang.network.spelling import spell_variable
from bnlang.syntax import ast, parse, parse_expressions
from bnlang.terms.notation import heading
from bnlang.terms.term import Ask, Conditions, Kind, Term, answers_in


def _read_import(path: str) -> Source:
    return read_source(path, regular_only=True)


def check(
    source: Source,
    *,
    settings: Mapping[str, str] | None = None,
    queries: Sequence[str] = (),
    given: str = "",
    read: Read = _read_import,
    read_foreign: ReadForeign = formats.read,
    index: bool = False,
) -> Program:
    """Check a file of any format. A user's mistake is never raised: it is among the program's diagnostics.

    `settings` replace `let`s, `queries` replace the file's questions, and `given` is evidence for each numeric
    `query` and `explain`. `read` fetches imports, and `read_foreign` makes a network of another tool's file. With
    `index`, every mention of a name is recorded.
    """
    report = Report()
    with collector_paused():
        loader = Loader(report, read, read_foreign, settings or {}, index)
        scope = loader.load_main(source)
        builder = _build(loader.units, loader.declarations, report)
        network, derivations, open_rows = assemble(builder)
        failed = report.failures or scope.lacks_an_import
        undefined = [v for v in range(len(builder.variables)) if not (network and network.tables[v])]
        program = Program(
            source,
            network,
            questions=(),
            diagnostics=(),
            scope=scope,
            declarations=builder.spans,
            definitions=builder.definitions,
            parents=[tuple(parents) for parents in builder.structure.parents],
            undefined=[] if scope.lacks_an_import else [v for v in undefined if v not in builder.spoilt],
            from_entries=frozenset(builder.structure.from_entries),
            derivations=derivations,
            open_rows=open_rows,
            files=loader.files,
        )
        statements = loader.units[-1].statements if loader.units and loader.units[-1].scope is scope else ()
        if queries:
            statements = tuple(statement for text in queries for statement in _parse_query(text, report))
        asked = list(_questions(program, statements, given, Unroller(loader.declarations, report), report))
    order = {name: rank for rank, name in enumerate(reversed(loader.files))}
    found = sorted(
        report.diagnostics,
        key=lambda d: (order.get(d.span.source.name, len(order)), d.span.start) if d.span else (-1, 0),
    )
    asks = bool(asked or queries) or any(map(has_question, statements))
    return program._replace(network=None if failed else network, questions=asked, diagnostics=found, asks=asks)


def ask(program: Program, text: str, given: str = "") -> Question:
    """One more question for a checked program. Mistakes are raised."""
    report = Report()
    statements = _parse_query(text, report)
    if not report.diagnostics and [type(statement) for statement in statements] != [ast.Question]:
        raise error("syntax", "expected one question", statements[-1].span)
    asked = list(_questions(program, statements, given, Unroller(Declarations(report), report), report))
    if report.diagnostics:
        raise failure(report.diagnostics)
    return asked[0]


def ask_marginals(program: Program, given: str) -> Ask:
    """`marginals(*)` with whatever may stand after a bar: the way to check evidence that comes as text."""
    term = ask(program, "marginals(*)", given).term
    assert isinstance(term, Ask)
    return term


def errors_for_questions(program: Program) -> list[Diagnostic]:
    """The variables that have no probabilities, if one of the program's questions needs numbers."""
    return undefined_errors(program) if any(map(needs_numbers, program.questions)) else []


def needs_numbers(question: Question) -> bool:
    return any(answers_in(question.term))


def undefined_errors(program: Program) -> list[Diagnostic]:
    """An error at the declaration of each variable that has no probabilities."""
    together: dict[Span, list[int]] = {}
    for variable in program.undefined:
        together.setdefault(program.declarations[variable], []).append(variable)
    declared, found = program.scope.declared, []
    for span, variables in list(together.items())[:200]:
        first, parents = declared[variables[0]], [declared[parent] for parent in program.parents[variables[0]]]
        header = heading("P", [spell_variable(first.name)], [spell_variable(p.name) for p in parents])
        names = listing(declared[v].name for v in variables)
        message = f"{names} {'has' if len(variables) == 1 else 'have'} no probabilities"
        hint = f"add `{header} {'{ … }' if parents else '= …'}`, or fit them to data with `bnlang fit`"
        fixes = tuple(_skeleton_fix(program, variables[0], header))
        found.append(Diagnostic("no-table", message, span, (hint,), fixes=fixes))
    return found


def _skeleton_fix(program: Program, variable: int, header: str) -> Iterator[Fix]:
    declared, source = program.scope.declared, program.declarations[variable].source
    parents = [declared[parent] for parent in program.parents[variable]]
    rows = 1
    for parent in parents[:20]:
        rows *= len(parent.domain)
    if rows <= 256:
        lines = skeleton(declared[variable], parents, range(rows))
        body = "{\n" + "".join(f"  {line}\n" for line in lines) + "}" if parents else f"= {lines[0]}"
        end = Span(source, len(source.text), len(source.text))
        gap = "\n" if source.text.endswith("\n") else "\n\n"
        yield Fix(f"Insert a table for `{declared[variable].name}`", end, f"{gap}{header} {body}\n")


def _build(units: Sequence[Unit], declarations: Declarations, report: Report) -> Builder:
    builder, unroller = Builder(declarations, units, report), Unroller(declarations, report)
    statements: list[Placed] = []
    for unit in units:
        unit.scope.doubtful.update(misplaced_names(unit.statements))
        for let in list(unit.scope.lets.values()):
            try:
                declarations.refuse_hiding(unit.scope, let.name, "the `let` name")
            except Error as problem:
                report.add(problem, let.name.span)
                del unit.scope.lets[let.name.text]
                unit.scope.doubtful.add(let.name.text)
        for let in unit.scope.lets.values():
            try:
                lets.resolve(let, ValueResolver)
            except Error as problem:
                report.add(problem, let.value.span)
        statements += unroller.model(unit.statements, Resolver(unit.scope))
    for statement, resolver in unroller.skipped:
        builder.spoil(resolver, statement)
    builder.add(statements, [unit for unit in units if unit.network is not None])
    return builder


def _parse_query(text: str, report: Report) -> Sequence[ast.Statement]:
    """A question as typed on a command line, with or without its keyword."""
    source = Source("<query>", text)
    if text.split(maxsplit=1)[:1] in (["query"], ["explain"], ["assert"]):
        statements, problems = parse(source)
        others = [s.span for s in statements if not isinstance(s, ast.Question | ast.Broken)]
        report.diagnostics += problems + [Diagnostic("misplaced", "expected a question", span) for span in others]
        return statements
    try:
        first, *others_ = parse_expressions(source)
    except Error as problem:
        report.add(problem)
        return []
    if others_:
        report.add(error("syntax", "expected one question, found several", others_[0].span))
    return [ast.Question(first.span, "query", first)]


def _questions(
    program: Program, statements: Sequence[ast.Statement], given: str, unroller: Unroller, report: Report
) -> Iterator[Question]:
    scope, evidence = program.scope, Conditions()
    try:
        if given.strip():
            evidence = questions.conditions(Resolver(scope), parse_expressions(Source("<given>", given)))
    except Error as problem:
        report.add(problem)
        return
    for statement, resolver in unroller.questions(statements, Resolver(scope)):
        try:
            if evidence.texts and statement.keyword != "assert":
                resolver = Resolver(scope, resolver.bindings, questions.within(evidence, resolver.given))
            term = _term(resolver, statement)
            if program.network is not None:
                check_interventions(term, program.network, program.from_entries)
            yield Question(statement.keyword, term, statement.span, in_loop(resolver.bindings))
        except Error as problem:
            report.add(problem, statement.span, resolver.bindings)
            unroller.give_up(statement)


def _term(resolver: Resolver, statement: ast.Question) -> Term:
    is_assertion = statement.keyword == "assert"
    term = questions.question(resolver, statement.value, whole=not is_assertion)
    if is_assertion and term.kind is not Kind.EVENT:
        hint = f"compare it, as in `{statement.value.span.text[:60]} ≈ 0.25`"
        raise error(
            "wrong-kind", f"`assert` needs a condition, and this is {term.kind.value}", statement.value.span, hint
        )
    if statement.keyword == "explain" and not (isinstance(term, Ask) and term.function == "P"):
        raise error("wrong-kind", "`explain` takes one `P(…)`", statement.value.span, "write `query` for anything else")
    return term
