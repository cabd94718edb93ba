"""Tests of whether two models differ, as pure functions of their losses."""
