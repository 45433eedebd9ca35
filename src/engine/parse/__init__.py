"""Pure functions of bytes: what a page, robots.txt, sitemap, feed or seed list says."""
