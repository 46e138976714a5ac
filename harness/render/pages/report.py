"""The page of `compare` and `cost`: the answer, then each origin's tables, then the rest."""

from collections.abc import Iterator, Sequence

from harness.jobs.report import Report, Row
from harness.render.blocks import BarChart, Block, Heading, Mark, Page, Table, Text, Value, Words
from harness.render.figures import BLANK, decimal, dollars, interval, listed, percent, whole
from harness.render.pages import common
from harness.render.pages.details import detail_blocks, figure_tables, timing_blocks
from harness.render.pages.losses import loss_blocks
from harness.render.pages.money import money_blocks
from harness.render.pages.premium import premium_blocks, premium_notes
from harness.text import counted

_NAMING = ("spec", "model", "origin", "status", "error", "vocab_size", "requested_size", "lossless")


def report_page(report: Report) -> Page:
    body: list[Block] = [*_answer(report), Text(_stages(report))]
    distinct = list({row.spec: row for row in report.tokenizers}.values())
    distinct.sort(key=_standing)
    measured = [row for row in distinct if row.total]
    if report.kind == "compare" and measured:
        body.append(_chart(report, measured))
    for origin in ("trained", "pretrained"):
        if rows := [row for row in distinct if row.origin == origin]:
            body += _section(report, origin, rows)
    body += [*loss_blocks(measured), *timing_blocks(report)]
    notes = common.interval_note(row.total for row in measured) + premium_notes(report, measured)
    title = "Tokenizers compared on" if report.kind == "compare" else "The token cost of"
    return Page(
        title=f"{title} {report.corpus.name}",
        body=body,
        details=[*detail_blocks(report, measured), *common.how_to_read(common.READING)],
        ending=common.ending(report, notes, report.parallel.credits if report.parallel else ()),
        records=[record for row in report.tokenizers for record in _records(row)],
    )


def _standing(row: Row) -> tuple[bool, bool, bool, int]:
    tokens = row.total.tokens if row.total else 0
    return row.origin != "trained", not row.total, not row.lossless, tokens


def _answer(report: Report) -> Iterator[Block]:
    if not report.rankings:
        yield Text(f"No tokenizer could be measured on {report.corpus.name}.", strong=True)
    for number, origin in enumerate(report.rankings):
        which = f"{origin} tokenizer" if len(report.rankings) > 1 else "tokenizer"
        yield Text(_verdict(report, origin, which, first=not number), strong=not number)
    priced = [(r.price.total, r.label) for r in report.tokenizers if r.price and r.lossless]
    if priced:
        price, label = min(priced, key=lambda offer: offer[0])
        which = "lowest price" if priced[1:] else "price"
        yield Text(f"The {which} is {dollars(price)}, with {label}.")


def _verdict(report: Report, origin: str, which: str, first: bool) -> str:
    ranking = report.rankings[origin]
    place = f" on {report.corpus.name}" if first else ""
    best = next((row.total for row in report.tokenizers if row.spec == ranking.winner), None)
    if best is None:
        return f"Every {which} loses text{place}, so none wins."
    amount = f"{decimal(best.tokens_per_char)} tokens a character"
    if report.kind == "cost":
        amount = f"{counted(best.tokens, 'token')} for {counted(best.chars, 'character')}"
    prices = {row.price.per_million_tokens for row in report.tokenizers if row.price}
    the = "Counting tokens, the" if len(prices) > 1 else "The"
    verdict = f"{the} cheapest {which} that loses nothing{place} is {ranking.winner}: {amount}."
    if ranking.tied:
        return f"{verdict} It is tied with {listed(ranking.tied)}: this text cannot part them."
    rivals = {row.spec for row in report.tokenizers if row.origin == origin and row.lossless}
    if len(rivals) > 1 and not ranking.tested:
        return f"{verdict} There are too few documents or articles to test its lead."
    return verdict


def _stages(report: Report) -> str:
    sizes = common.split_sizes(report)
    if report.kind == "cost":
        return f"All the text was measured: {sizes}. Nothing was trained."
    size = report.settings["vocab_size"]
    training = f"Training used train, at size {size:,}" if size else "Nothing was trained"
    return f"The split has {sizes}. {training}; figures come from {report.stages['figures']}."


def _section(report: Report, origin: str, rows: Sequence[Row]) -> list[Block]:
    measured = [row for row in rows if row.total]
    blocks: list[Block] = [Heading(f"{origin.capitalize()} tokenizers")]
    blocks += [_first_table(report, origin, rows), *common.failures(rows)]
    if measured:
        blocks += money_blocks(report)
        blocks += figure_tables(report, measured)
        blocks += premium_blocks(report, origin, measured)
    return blocks


def _first_table(report: Report, origin: str, rows: Sequence[Row]) -> Table:
    ranking = report.rankings.get(origin)
    is_cost = report.kind == "cost"
    cells = []
    for row in rows:
        if not (total := row.total) or not ranking:
            cells.append([row.spec, BLANK, BLANK, BLANK, BLANK, row.status])
            continue
        size = whole(row.vocab_size)
        if row.requested_size and row.requested_size != row.vocab_size:
            size += f" of {row.requested_size:,}"
        standing = "best" if row.spec == ranking.winner else "tied" * (row.spec in ranking.tied)
        cells.append(
            [
                row.spec,
                whole(total.tokens) if is_cost else size,
                decimal(total.tokens_per_char),
                interval(total.tokens_per_char_low, total.tokens_per_char_high),
                percent(total.roundtrip_rate),
                standing if row.lossless else "lossy",
            ]
        )
    columns = [
        "tokenizer",
        "tokens" if is_cost else "size",
        "tokens/char",
        "95% interval",
        "roundtrip",
    ]
    return Table("", [*columns, Words("result")], cells)


def _chart(report: Report, rows: Sequence[Row]) -> BarChart:
    groups = {
        row.spec: [
            Mark(
                row.origin,
                t.tokens_per_char,
                t.tokens_per_char_low,
                t.tokens_per_char_high,
                not t.lossless,
            )
        ]
        for row in rows
        if (t := row.total)
    }
    axis = f"tokens per character on {report.stages['figures']}; lower is cheaper"
    return BarChart("tokens", f"Tokens per character on {report.corpus.name}", axis, groups)


def _records(row: Row) -> Iterator[dict[str, Value]]:
    """The total, with no language, then one record a language."""
    named = {name: getattr(row, name) for name in _NAMING}
    yield {
        **named,
        "language": None,
        **common.flat(row.total),
        "train_tokens_per_char": row.train.tokens_per_char if row.train else None,
        **({"price": row.price.total} if row.price else {}),
        **(common.scalars(row.context) if row.context else {}),
    }
    for tag in dict.fromkeys([*row.languages, *row.premium]):
        premium = vars(row.premium[tag]) if tag in row.premium else {}
        yield {
            **named,
            "language": tag,
            **common.flat(row.languages.get(tag)),
            "train_tokens_per_char": row.train.languages.get(tag) if row.train else None,
            **(
                {"price_per_million_chars": row.price.per_million_chars.get(tag)}
                if row.price
                else {}
            ),
            **({"chars_that_fit": row.context.chars_that_fit.get(tag)} if row.context else {}),
            **{f"premium_{name}": value for name, value in premium.items()},
        }
