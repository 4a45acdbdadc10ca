// SPDX-License-Identifier: MIT
// Something for clang to compile, with templates to instantiate.
#include <map>
#include <string>
#include <vector>

std::size_t count_of(std::map<std::string, std::vector<int>> &lists)
{
    return lists["a"].size();
}
