# Keeps what FetchContent downloads during set-up, for the checks. A toolchain file is the only script that CMake
# takes from the environment.
set(FETCHCONTENT_BASE_DIR "$ENV{OMS_CMAKE_SOURCES}" CACHE PATH "")
set(FETCHCONTENT_FULLY_DISCONNECTED "$ENV{OMS_CMAKE_OFFLINE}" CACHE BOOL "")
