"""Writes a workbook, a Word document and a deck with the libraries that agents use for them."""

import docx
import openpyxl
import pptx
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill

book = openpyxl.Workbook()
sheet = book["Sheet"]
for row in (["Item", "Cost"], ["Rent", 1200], ["Power", 34.5], ["Total", "=SUM(B2:B3)"], ["Code", "007"]):
    sheet.append(row)
for cell in sheet[1]:
    cell.font = Font(bold=True, color="FFFFFF")
    cell.fill = PatternFill("solid", fgColor="1F4E78")
sheet["B2"].number_format = sheet["B3"].number_format = "$#,##0.00"
sheet["B2"].comment = Comment("From the lease", "Finance")
sheet.freeze_panes = "A2"
chart = BarChart()
chart.title = "Costs"
chart.add_data(Reference(sheet, min_col=2, min_row=1, max_row=3), titles_from_data=True)
sheet.add_chart(chart, "D2")
book.save("costs.xlsx")

letter = docx.Document()
letter.add_heading("Reminder", 1)
letter.add_paragraph("Please pay by ").add_run("Friday").bold = True
letter.add_table(2, 3, "Table Grid")
letter.save("letter.docx")

deck = pptx.Presentation()
slide = deck.slides.add_slide(deck.slide_layouts[1])
slide.shapes.title.text = "Overdue"
slide.shapes.title.text_frame.paragraphs[0].runs[0].font.size = pptx.util.Pt(40)
deck.save("deck.pptx")
