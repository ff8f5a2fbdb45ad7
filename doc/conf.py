"""Sphinx settings. setup.py builds these pages into the package, where Orange's F1 finds them."""

project = "Orange3-Clickstream"
extensions = ["myst_parser"]
myst_heading_anchors = 3

html_theme = "alabaster"
html_theme_options = {
    "page_width": "1240px",
    "sidebar_width": "240px",
    "body_max_width": "none",
    "font_family": "sans-serif",
    "font_size": "15px",
    "show_powered_by": False,
}
html_sidebars = {"**": ["about.html", "navigation.html"]}
html_static_path = ["static"]  # The theme loads custom.css from there.
html_copy_source = False
html_show_copyright = False
html_use_index = False
