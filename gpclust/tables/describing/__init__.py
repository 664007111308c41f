"""What rows are like, column by column: by cluster, and against the rows of a fit."""
