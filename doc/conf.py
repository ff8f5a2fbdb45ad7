"""Sphinx settings. setup.py builds these pages into the package, where Orange's F1 finds them."""

project = "Orange3-Clickstream"
extensions = ["myst_parser"]
myst_heading_anchors = 3

html_theme = "alabaster"
html_theme_options = {"nosidebar": True, "page_width": "1040px", "font_family": "sans-serif", "font_size": "15px"}
html_copy_source = False
html_show_copyright = False
html_use_index = False
