from concurrent.futures import ThreadPoolExecutor

from captures import capture, read

from engine.parse import pdf
from engine.parse.page import Page, Unusable, outlinks

CONTENT = "BT /F 12 Tf 20 100 Td (Caf\\351 <b> inven-) Tj 0 -14 Td (tory list) Tj ET"
DOCUMENT = f"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R
  /Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>
  /Annots[<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI(http://other.test/a)>>>>
          <</Subtype/Link/Rect[0 0 9 9]/Dest[3 0 R/Fit]>>]>> endobj
4 0 obj <</Length {len(CONTENT)}>> stream
{CONTENT}
endstream endobj
5 0 obj <</Title(Stock)>> endobj
trailer <</Root 1 0 R/Info 5 0 R>>
%%EOF"""
PAGE = Page(
    title=b"Stock", main="Café <b> inventory list".encode(), links=b"http://other.test/a\tf\t\t\n"
)


def read_pdf(body):
    return read(body, content_type="application/pdf")


def test_a_pdf_gives_its_title_text_and_links_even_if_labelled_html():
    assert read_pdf(DOCUMENT) == read(DOCUMENT) == PAGE
    assert outlinks(capture(DOCUMENT)).targets == ["http://other.test/a"]


def test_threads_may_read_pdfs_at_once():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read_pdf, [DOCUMENT] * 100)) == [PAGE] * 100


def test_an_unreadable_pdf_says_why():
    assert read_pdf(DOCUMENT[:60]) == read_pdf("") == Unusable("damaged PDF")
    key = f"<{'00' * 32}>"
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -1/O{key}/U{key}>>/Root"
    assert read_pdf(DOCUMENT.replace("/Root", lock)) == Unusable("PDF with a password")


def test_a_pdf_that_runs_away_costs_only_itself(monkeypatch):
    form = """{0} 0 obj <</Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X {1} 0 R>>>>
        /Length 11>> stream\n/X Do /X Do\nendstream endobj\n"""
    doubling = "".join(form.format(number, number + 1) for number in range(10, 40))
    endless = DOCUMENT.replace("/Font<<", "/XObject<</X 10 0 R>>/Font<<")
    endless = endless.replace(CONTENT, "/X Do".ljust(len(CONTENT)))
    with monkeypatch.context() as patch:
        patch.setattr(pdf, "MAX_PDF_SECONDS", 0.1)
        outcome = read_pdf(endless.replace("trailer", f"{doubling}trailer"))
    assert outcome == Unusable("PDF that takes more than 0.1 s to read")
    assert read_pdf(DOCUMENT) == PAGE
