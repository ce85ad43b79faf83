# find_package(colld) gives the targets colld::client and colld::client_static.
if(NOT TARGET colld::client)
  add_library(colld::client SHARED IMPORTED)
  set_target_properties(colld::client PROPERTIES
    IMPORTED_LOCATION "@PREFIX@/@LIBDIR@/libcolld-client.so.0"
    IMPORTED_SONAME libcolld-client.so.0
    INTERFACE_INCLUDE_DIRECTORIES "@PREFIX@/include")

  add_library(colld::client_static STATIC IMPORTED)
  set_target_properties(colld::client_static PROPERTIES
    IMPORTED_LOCATION "@PREFIX@/@LIBDIR@/libcolld-client.a"
    INTERFACE_INCLUDE_DIRECTORIES "@PREFIX@/include"
    INTERFACE_LINK_LIBRARIES "-pthread;m")
endif()
