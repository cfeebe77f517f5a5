LIBRARIES += libpng
