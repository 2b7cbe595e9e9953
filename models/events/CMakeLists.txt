pkg_check_modules(SERD REQUIRED IMPORTED_TARGET GLOBAL serd-0)
pkg_check_modules(EVENTS_XML REQUIRED IMPORTED_TARGET GLOBAL libxml-2.0)
ebb_add_model(events PkgConfig::SERD PkgConfig::EVENTS_XML)
