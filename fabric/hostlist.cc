#include "fabric/hostlist.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "fabric/names.h"

namespace ibaudit {
namespace {

// One entry for each number of a name: its digits, or once folded, a set such as "[1-3,7]".
using HostTerm = std::vector<std::string>;

bool IsGuidName(const std::string& name) { return absl::StartsWith(name, "0x"); }

// Cuts `name` into its numbers and the texts around them, of which there is one more.
std::pair<std::vector<std::string>, HostTerm> SplitAtNumbers(const std::string& name) {
  // A GUID's digits count nothing, and brackets among a name's own could not be read back.
  if (IsGuidName(name) || name.find_first_of("[],") != std::string::npos) {
    return {{name}, {}};
  }
  std::vector<std::string> texts(1);
  HostTerm numbers;
  for (size_t i = 0; i < name.size(); ++i) {
    if (!absl::ascii_isdigit(name[i])) {
      texts.back() += name[i];
      continue;
    }
    if (i == 0 || !absl::ascii_isdigit(name[i - 1])) {
      numbers.emplace_back();
      texts.emplace_back();
    }
    numbers.back() += name[i];
  }
  return {std::move(texts), std::move(numbers)};
}

bool DigitsBefore(const std::string& a, const std::string& b) {
  return a.size() != b.size() ? a.size() < b.size() : a < b;
}

// "08" gives "09", and "99" gives "100".
std::string NextDigits(std::string digits) {
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    if (++*digit <= '9') return digits;
    *digit = '0';
  }
  return "1" + digits;
}

std::string FormatRanges(const std::vector<std::string>& ascending) {
  if (ascending.size() == 1) return ascending[0];
  std::string ranges;
  for (size_t first = 0, last = 0; first < ascending.size(); first = ++last) {
    while (last + 1 < ascending.size() && ascending[last + 1] == NextDigits(ascending[last]))
      ++last;
    absl::StrAppend(&ranges, first == 0 ? "[" : ",", ascending[first]);
    if (last > first) absl::StrAppend(&ranges, "-", ascending[last]);
  }
  return ranges + "]";
}

// Joins the terms that differ in `dimension` alone. They must be sorted up to that dimension.
std::vector<HostTerm> FoldDimension(std::vector<HostTerm> terms, size_t dimension) {
  absl::flat_hash_map<std::string, size_t> index_of_rest;
  std::vector<HostTerm> folded;
  std::vector<std::vector<std::string>> numbers;
  for (HostTerm& term : terms) {
    std::string number = std::exchange(term[dimension], "");
    const auto [entry, is_new] = index_of_rest.try_emplace(absl::StrJoin(term, " "), folded.size());
    if (is_new) {
      folded.push_back(std::move(term));
      numbers.emplace_back();
    }
    numbers[entry->second].push_back(std::move(number));
  }
  for (size_t i = 0; i < folded.size(); ++i) folded[i][dimension] = FormatRanges(numbers[i]);
  return folded;
}

// "1-3,07" gives 1, 2, 3 and 07. Empty if it is malformed or has over `limit` numbers.
std::vector<std::string> ExpandRanges(absl::string_view ranges, size_t limit) {
  std::vector<std::string> numbers;
  for (const absl::string_view range : absl::StrSplit(ranges, ',')) {
    const std::string last(range.substr(range.find('-') + 1));
    std::string number(range.substr(0, range.find('-')));
    if (number.empty() || !std::ranges::all_of(number + last, absl::ascii_isdigit)) return {};
    for (; !DigitsBefore(last, number); number = NextDigits(number)) {
      if (numbers.size() == limit) return {};
      numbers.push_back(number);
    }
  }
  return numbers;
}

std::vector<std::string> ExpandTerm(absl::string_view term, size_t limit) {
  std::vector<std::string> names(1);
  absl::string_view rest = term;
  for (size_t open = rest.find('['); open != absl::string_view::npos; open = rest.find('[')) {
    const size_t close = rest.find(']', open);
    const std::vector<std::string> numbers =
        ExpandRanges(rest.substr(open + 1, close - open - 1), limit / names.size());
    if (close == absl::string_view::npos || numbers.empty()) return {std::string(term)};
    for (const std::string& start : std::exchange(names, {})) {
      for (const std::string& number : numbers) {
        names.push_back(absl::StrCat(start, rest.substr(0, open), number));
      }
    }
    rest.remove_prefix(close + 1);
  }
  for (std::string& name : names) absl::StrAppend(&name, rest);
  return names;
}

}  // namespace

std::string Hostlist(std::vector<std::string> names) {
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  absl::btree_map<std::vector<std::string>, std::vector<HostTerm>> by_texts;
  for (const std::string& name : names) {
    auto [texts, numbers] = SplitAtNumbers(name);
    by_texts[std::move(texts)].push_back(std::move(numbers));
  }

  std::vector<std::string> list;
  for (auto& [texts, terms] : by_texts) {
    std::ranges::sort(terms, [](const HostTerm& a, const HostTerm& b) {
      return std::ranges::lexicographical_compare(a, b, DigitsBefore);
    });
    for (size_t dimension = texts.size() - 1; dimension-- > 0;) {
      terms = FoldDimension(std::move(terms), dimension);
    }
    for (const HostTerm& term : terms) {
      list.push_back(texts[0]);
      for (size_t i = 0; i < term.size(); ++i) absl::StrAppend(&list.back(), term[i], texts[i + 1]);
    }
  }
  std::ranges::stable_partition(list, [](const std::string& term) { return !IsGuidName(term); });
  return absl::StrJoin(list, ", ");
}

std::vector<std::string> ExpandHostlist(absl::string_view list) {
  constexpr size_t kMaxNames = 1 << 16;
  std::vector<std::string> names;
  bool in_brackets = false;
  for (size_t first = 0, end = 0; end <= list.size(); ++end) {
    if (end < list.size() && (list[end] != ',' || in_brackets)) {
      in_brackets = list[end] == '[' || (in_brackets && list[end] != ']');
      continue;
    }
    const absl::string_view term = absl::StripAsciiWhitespace(list.substr(first, end - first));
    first = end + 1;
    if (term.empty()) continue;
    std::ranges::move(ExpandTerm(term, kMaxNames - std::min(names.size(), kMaxNames)),
                      std::back_inserter(names));
  }
  return names;
}

std::string HostlistOf(const Fabric& fabric, absl::Span<const NodeId> nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (NodeId id : nodes) {
    if (!IsSharpNode(fabric.node(id))) names.push_back(HostName(fabric.node(id)));
  }
  return Hostlist(std::move(names));
}

}  // namespace ibaudit
