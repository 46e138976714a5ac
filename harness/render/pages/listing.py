"""The pages of `corpora` and `tokenizers`."""

from collections.abc import Iterator

from harness.jobs.listing import Corpora, Kinds, ListedKind
from harness.render.blocks import Block, Bullets, Heading, Page, Table, Text, Value, Words
from harness.render.figures import decimal, whole


def corpora_page(listing: Corpora) -> Page:
    rows = [
        [
            one.name,
            one.summary,
            whole(len(one.languages)),
            decimal(one.download_bytes / 1e6, 1),
            whole(one.vocab_size),
        ]
        for one in listing.corpora
    ]
    credits = dict.fromkeys(credit for one in listing.corpora for credit in one.credits)
    body: list[Block] = [
        Table("", ["name", Words("text"), "langs", "MB", "default size"], rows),
        Bullets(list(credits)),
    ]
    if len(listing.corpora) == 1:
        languages = sorted(listing.corpora[0].languages.items())
        body.append(Table("", ["tag", Words("language")], languages))
    else:
        body.append(
            Text(
                "Each is downloaded on first use, ntrex a language at a time. "
                "`harness corpora NAME` lists a corpus's languages. "
                "--corpus also takes files, folders and LANG=PATH."
            )
        )
    return Page("Named corpora", body)


def tokenizers_page(listing: Kinds) -> Page:
    body: list[Block] = [
        Text(
            "A spec is KIND[:SOURCE][,option=value...]: trained without a source, loaded with one. "
            "A bare path is recognised by its content."
        )
    ]
    for one in listing.tokenizers:
        body += [Heading(one.kind), Bullets(list(_facts(one)))]
    if listing.broken:
        body.append(Text(f"Installed, but cannot be imported: {', '.join(listing.broken)}."))
    records: list[dict[str, Value]] = [
        {"kind": k.kind, "trains": k.trains, "summary": k.summary} for k in listing.tokenizers
    ]
    return Page("Tokenizers", body, records=records)


def _facts(one: ListedKind) -> Iterator[str]:
    if one.summary:
        yield one.summary
    for when, options in (("training", one.train_options), ("loading", one.load_options)):
        for name, values in options.items():
            yield f"when {when}: {name}={'|'.join(values) if values else 'VALUE'}"
    if one.names:
        yield "such as " + ", ".join(f"{one.kind}:{name}" for name in one.names)
    if one.versions:
        yield "uses " + ", ".join(f"{name} {version}" for name, version in one.versions.items())
