"""The numbers that decide the default's clusters, in the order of the stages.

Those of a statistical test stand beside the test, and those of a kernel beside the kernel.
"""

# The sample

# A cluster of 0.1% of a table then has about 40 rows, a few more than a neighbourhood.
SAMPLE_SIZE = 40_000
# Wide rows cost more to compare and seldom form tiny clusters, so past this many columns the
# sample shrinks in proportion, down to the second number.
FULL_SAMPLE_COLUMNS, LEAST_WIDE_SAMPLE = 64, 5000
# The rows on which partitions are made and compared. The time of most families grows with it.
N_VOTERS = 2000
# Each other row of the sample joins the cluster that has most of this many nearest voters.
N_NEAREST_VOTERS = 5
# Rows that fill this share of the grid of their columns' values are often equal by chance.
FILLED_GRID = 0.02
# No row weighs more than this many times the copies that nine in ten distinct rows stay within.
HEAVIEST_ROW = 3
# A much repeated row is a cluster if its neighbours are this many times as far off as theirs are,
# or if the table has no more distinct rows than the second number.
APART, FEW_DISTINCT_ROWS = 2, 64
# Rows differ only by rounding if they are within this share of the usual spacing of rows, and all
# others are this many times as far. Chance makes a few such, so this share of the rows must be.
ROUNDING, ROUNDING_MARGIN, LEAST_ROUNDED_SHARE = 0.01, 10, 0.05

# Gaps

# A gap takes the median of this many near rows, from a sample of the second number. An odd count
# gives a value that some row has, so a gap is never filled with a point between two clusters.
N_DONORS, DONOR_SAMPLE = 5, 1000
# A row with gaps in over this share of its cells is mostly guesswork, and stays out of the sample.
# Many donors are about as near to it, so it takes the median of this many times more.
MOST_GAPS, MORE_DONORS = 0.5, 9

# Columns

# With fewer rows than the first the tests find nothing, and more than the second adds little.
FEWEST_TESTED_ROWS, MOST_TESTED_ROWS = 30, 4000
# With more columns for each row, the tests miss nearly all and would keep a handful.
MOST_COLUMNS_A_ROW = 5
# Ranks that correlate this well are one quantity in two units, but for rounding and gaps.
RESTATED = 0.998
# Numbers have clusters by themselves if their valleys are this clear.
CLEAR_VALLEYS = 0.5
# A number with no more values is a small count, a rating, or a band of another column.
FEW_VALUES = 12

# Far groups

# Fewer rows than the first are outliers. More than this share of the rows the families see.
LEAST_FAR_GROUP, LARGEST_FAR_SHARE = 8, 0.02
# So many of the most remote rows are looked at.
N_REMOTE_ROWS = 24

# Families

# With fewer distinct rows than this the valleys decide alone: the others would agree by chance.
FEWEST_VOTERS = 50
# Numbers of clusters go up by ones to the first, and then by the factor.
EVERY_COUNT, COUNT_STEP = 12, 1.2
# They end at twice the number that the valleys suggest, held within these.
COUNT_LIMITS = (15, 60)
# The valleys' cuts are cheap: they go up in smaller steps, to at least this many past their pick.
LEVEL_STEP, LEVELS_BEYOND = 1.05, 10
# The principal axes for k-means and the tied mixture, and for Gaussians of their own shapes,
# whose parameters grow with the square of the axes.
N_AXES, N_AXES_FOR_OWN_SHAPES = 20, 8
# The centroids of touching clusters are compared on this many, so that wide rows cost no more.
N_CENTROID_AXES = 16
# Modularity's resolutions, from many small communities to a few.
RESOLUTIONS = tuple(4 * 0.7**step for step in range(14))
# Before the search, a row links to a near candidate that shares many of its neighbours.
FIRST_FORMULA = "sub(shared, distance)"

# The choice

# The say of the valleys' own pick, where the other families together have 1. Density is well
# measured in few columns, so a clear pick gets the second number too, over the columns squared.
VALLEY_SAY, VALLEY_SAY_IN_FEW_COLUMNS = 0.3, 6.0
# Clusters are natural if the best agreement and the valleys' clarity add up to this. Otherwise
# the families' borders fall by chance, and k-means gives the split that another sample repeats.
NATURAL = 1.0
# There are always valleys between categories, so with any the clarity counts only this much.
CLARITY_AMONG_CATEGORIES = 0.7
# Where no clusters are natural, a finer split must lead by this much, which chance seldom gives.
FINER_LEAD = 0.1
# The times that the voters are halved, to see how well k-means repeats.
N_HALVINGS = 2
# Agreements this close are a tie. It goes to min-max, the easier view to read, and to the valleys'
# pick if that has more clusters: they saw every row, and the voters hardly show a small cluster.
TIE = 0.005
