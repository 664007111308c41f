"""Links by a formula, whose pieces are merged until only valleys in the density are left."""
