"""The course as a static web site: each lesson as students get it, with its figures drawn, and the guides."""
