tinytest::test_package("gboost")
