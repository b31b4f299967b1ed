cmake_minimum_required(VERSION 3.10)
project(gboost_demo C)

find_package(gboost 0.1 REQUIRED)

add_executable(demo demo.c)
target_link_libraries(demo PRIVATE gboost::gboost)

if(TARGET gboost::static)
  add_executable(demo_static demo.c)
  target_link_libraries(demo_static PRIVATE gboost::static)
endif()
