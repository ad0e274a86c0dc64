// Files, hashes and child processes.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace belay::driver {

using Path = std::filesystem::path;
using Strings = std::vector<std::string>;

inline Strings operator+(Strings left, const Strings& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

// Both throw Failure.
std::string ReadFile(const Path& path);
void WriteFile(const Path& path, std::string_view bytes);

Strings SplitOn(std::string_view text, char separator);

// 32 hexadecimal digits.
std::string Hash(std::string_view bytes);
std::string Hash(const Strings& parts);

// Changes whenever the file is replaced or written; empty if it is missing.
std::string Stamp(const Path& path);

std::string Environment(const char* name);

// The directory that holds belay's bin, lib, include and share.
Path Home();

// Where the shell would find the program; empty if nowhere.
Path FindProgram(const std::string& name);

struct Outcome {
  bool succeeded;
  std::string output;  // both streams
};

// Runs no more programs at once than there are processors.
Outcome RunProgram(const Strings& command);

[[noreturn]] void BecomeProgram(const Path& program, const Strings& arguments);

}  // namespace belay::driver
