cmake_minimum_required(VERSION 3.16)
project(app C)
set(CMAKE_BUILD_TYPE RelWithDebInfo)

find_package(peakprof 99 QUIET)
if(peakprof_FOUND)
  message(FATAL_ERROR "peakprof claims to be version 99")
endif()
find_package(peakprof 0.1 REQUIRED)

add_executable(app-shared app.c)
target_link_libraries(app-shared PRIVATE peakprof::peakprof)
add_executable(app-static app.c)
target_link_libraries(app-static PRIVATE peakprof::static)
