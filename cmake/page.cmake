# Embeds the HTML report's files in page_files.h, so that the program needs nothing beside it.
set(page_folder ${PROJECT_SOURCE_DIR}/tools/report/page)

function(ibaudit_read_page_files variable)
  set(joined "")
  foreach(name IN LISTS ARGN)
    file(READ ${page_folder}/${name} text)
    string(APPEND joined "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_folder}/${name})
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

ibaudit_read_page_files(page_html page.html)
ibaudit_read_page_files(page_style page.css)
ibaudit_read_page_files(page_script common.js search.js causes.js topology.js heat_map.js charts.js main.js)
configure_file(${page_folder}/page_files.h.in include/ibaudit_report/page_files.h @ONLY)
