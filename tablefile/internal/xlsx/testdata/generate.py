"""Writes the workbooks in this directory. Run it here, with openpyxl installed."""

from datetime import date, datetime, time, timedelta

from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900


def write(name: str, epoch: datetime, iso_dates: bool) -> None:
    book = Workbook(iso_dates=iso_dates)
    book.epoch = epoch
    book.active.title = "Hidden"
    book.active.sheet_state = "hidden"
    book.active["A1"] = "secret"
    book.create_chartsheet("Chart").add_chart(BarChart())

    sheet = book.create_sheet("R&D")
    sheet.append(["Title"])
    sheet.append([])
    sheet.append([0.123456789012345, -1e-7, 1e21, True, "#DIV/0!"])
    sheet.append([date(1900, 2, 28), date(1900, 3, 1), date(1904, 1, 2), date(2024, 2, 29), date(1850, 6, 1)])
    sheet.append([datetime(2024, 1, 31), datetime(2024, 1, 31, 23, 59, 59), datetime(1999, 12, 31, 1, 2, 3, 250000), time(18), timedelta(hours=36)])
    sheet.append([None, 'say "hi",\nthen <go>', "007", CellRichText("plain ", TextBlock(InlineFont(b=True), "bold"))])
    sheet["A3"].number_format = "0.0"
    sheet["XFD1048576"].number_format = "0.00"

    book.create_sheet("Formulas")["B2"] = "=1+1"
    book.create_sheet("Empty")
    book.active = sheet
    book.save(name)


write("1900.xlsx", CALENDAR_WINDOWS_1900, iso_dates=False)
write("1904.xlsx", CALENDAR_MAC_1904, iso_dates=False)
write("iso.xlsx", CALENDAR_WINDOWS_1900, iso_dates=True)
