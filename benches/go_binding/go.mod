module go_binding

go 1.24

require gboost v0.0.0

replace gboost => ../../cbindings/go
