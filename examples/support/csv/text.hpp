#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include "../printable.hpp"

/// Small tools for cells and messages.
namespace examples::csv::detail {

/// A part of a sentence.
struct Words {
  std::string text;
  Words(const char* words) : text(words) {}
  Words(std::string words) : text(std::move(words)) {}
  Words(std::integral auto number) : text(std::to_string(number)) {}
};

inline std::string sentence(std::initializer_list<Words> parts) {
  std::string text;
  for (const Words& part : parts) text += part.text;
  return text;
}

[[noreturn]] inline void fail(std::initializer_list<Words> parts) {
  throw std::runtime_error(sentence(parts));
}

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool has_digit(std::string_view s) { return std::any_of(s.begin(), s.end(), is_digit); }
inline bool contains(std::string_view s, char c) { return s.find(c) != std::string_view::npos; }

inline bool is_among(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), text) != words.end();
}

inline std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

inline std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != std::string::npos;) {
    result.append(text, 0, at).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

inline std::string_view trim(std::string_view text, std::string_view blanks = " \t") {
  text.remove_prefix((std::min)(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// The user's text in quotes: short, on one line, and with nothing that a terminal would obey.
inline std::string shown(std::string_view text) {
  std::size_t size = (std::min)(text.size(), std::size_t{40});
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;  // Whole letters.
  return '"' + printable(std::string(text.substr(0, size))) + (size < text.size() ? "...\"" : "\"");
}

/// A list for a message: its first few items, and how many there are in all.
class Listing {
 public:
  void add(const Words& item) {
    if (++count_ <= most_shown) text_ += (count_ > 1 ? ", " : "") + item.text;
  }
  bool empty() const { return count_ == 0; }
  /// "line 3" or "lines 3, 5".
  std::string of(const char* noun) const {
    return sentence({noun, count_ > 1 ? "s " : " ", text_,
                     count_ > most_shown ? sentence({" and ", count_ - most_shown, " more"}) : ""});
  }

 private:
  static constexpr std::int64_t most_shown = 8;

  std::string text_;
  std::int64_t count_ = 0;
};

}  // namespace examples::csv::detail
