"""Brings the translations up to date with the source, and compiles them: python scripts/translations.py"""

from pathlib import Path

from babel.messages import Catalog, extract, mofile, pofile

ROOT = Path(__file__).parent.parent
CATALOGUES = sorted(ROOT.glob("core/text/locale/*/LC_MESSAGES/looptop.po"))
MARKERS = {"tr": (1,), "trn": (1, 2), "later": (1,), "later_plural": (1, 2)}


def template() -> Catalog:
    messages = Catalog()
    for source in sorted(path for folder in ("core", "tui", "widgets") for path in (ROOT / folder).rglob("*.py")):
        for _, message, *_ in extract.extract_from_file("python", source, MARKERS):
            messages.add(message)
    return messages


def load(path: Path) -> Catalog:
    with path.open("rb") as file:
        return pofile.read_po(file)


if __name__ == "__main__":
    for path in CATALOGUES:
        catalogue = load(path)
        catalogue.update(template(), no_fuzzy_matching=True, update_creation_date=False)
        with path.open("wb") as file:
            pofile.write_po(file, catalogue, width=0, no_location=True, sort_output=True, ignore_obsolete=True)
        with path.with_suffix(".mo").open("wb") as file:
            mofile.write_mo(file, catalogue)
        print(path.relative_to(ROOT), sum(not message.string for message in catalogue), "missing")
