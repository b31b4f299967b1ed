# Builds the C++ example and tests against an installed gboost.
OUT ?= build
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wold-style-cast -pedantic -Werror
SANITIZE ?= -fsanitize=address,undefined -fno-sanitize-recover=all
INCLUDE = $$(pkg-config --variable=includedir gboost)
GBOOST = $$(pkg-config --cflags --libs gboost)

.PHONY: example test lint probe

example:
	mkdir -p $(OUT)
	$(CXX) -std=c++11 $(WARNINGS) $(CXXFLAGS) example.cpp -o $(OUT)/example $(GBOOST)
	cd $(OUT) && ./example

test: example
	$(CXX) -std=c++11 $(WARNINGS) $(SANITIZE) $(CXXFLAGS) test.cpp -o $(OUT)/test $(GBOOST) -pthread
	cd $(OUT) && ./test
	$(CXX) -std=c++17 $(WARNINGS) $(CXXFLAGS) test_records.cpp -o $(OUT)/test_records $(GBOOST)
	$(OUT)/test_records
	$(CXX) -std=c++20 $(WARNINGS) -fsyntax-only test.cpp -I$(INCLUDE)
	sed -n '/^```cpp$$/,/^```$$/{/```/!p}' ../../docs/cpp.md > $(OUT)/page.cpp
	cd $(OUT) && $(CXX) -std=c++17 $(WARNINGS) page.cpp -o page $(GBOOST) && ./page

lint:
	cppcheck --quiet --error-exitcode=1 --enable=warning,performance,portability --inline-suppr \
	  --std=c++11 -I$(INCLUDE) example.cpp test.cpp test_records.cpp

probe:
	command -v pkg-config && command -v $(firstword $(CXX))
