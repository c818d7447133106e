"""Render result objects as self-contained HTML pages."""
