# SPDX-License-Identifier: MIT
"""Finding things on the HTML report."""
FRAMES = ".flame button"


def card(title, selector=""):
    return f'[aria-label="{title}"] {selector}'


def fits_the_window(view):
    return view.page("evaluate", "document.documentElement.scrollWidth <= innerWidth")


def painted(view, title):
    return view.page("evaluate", f"document.querySelector('{card(title, 'canvas')}').toDataURL()")
