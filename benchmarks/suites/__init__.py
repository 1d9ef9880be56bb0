"""What is measured. asv imports every module here, beside the commit under test.

That commit may have another layout, so only public names are used. `cases.py` is a link to the
table of `bocpd bench`, so that every commit runs the working tree's.
"""
