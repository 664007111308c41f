"""The GP estimators. Each hands gp/ a problem: tables and a pure scoring function."""
