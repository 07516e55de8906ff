"""What kind of difference the training rows show, and how clearly.

Each kind is a `Lead`, scored for the true labels and for some random ones. The lead that stands out
most from its own chance values tells a learner where to start. How far all of them together stand
out is evidence that a split would otherwise throw away, and it weights the test of the other rows.
"""
