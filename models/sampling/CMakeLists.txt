pkg_check_modules(SAMPLING REQUIRED IMPORTED_TARGET GLOBAL igraph)
ebb_add_model(sampling PkgConfig::SAMPLING)
