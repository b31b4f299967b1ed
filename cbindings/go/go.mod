module gboost

go 1.24
