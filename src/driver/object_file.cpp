// Every function and variable has a section of its own, so relocations form the call graph.
#include "driver/object_file.h"

#include <elf.h>

#include <cstring>
#include <span>

#include "belay/isa/launch.h"
#include "driver/failure.h"

namespace belay::driver {
namespace {

class Object {
 public:
  explicit Object(const Path& path) : bytes_(ReadFile(path)) {
    if (bytes_.size() < sizeof(Elf64_Ehdr) || !bytes_.starts_with(ELFMAG) || bytes_[EI_CLASS] != ELFCLASS64) {
      throw Failure::Usage("the compiler did not write a 64-bit ELF object");
    }
    const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(bytes_.data());
    const auto* first = reinterpret_cast<const Elf64_Shdr*>(bytes_.data() + header.e_shoff);
    sections_ = {first, header.e_shnum != 0 ? header.e_shnum : first->sh_size};
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type == SHT_SYMTAB_SHNDX) large_indices_ = Contents<Elf64_Word>(section);
      if (section.sh_type != SHT_SYMTAB) continue;
      symbols_ = Contents<Elf64_Sym>(section);
      names_ = Contents<char>(sections_[section.sh_link]).data();
    }
  }

  template <typename T>
  std::span<const T> Contents(const Elf64_Shdr& section) const {
    return {reinterpret_cast<const T*>(bytes_.data() + section.sh_offset), section.sh_size / sizeof(T)};
  }

  std::span<const Elf64_Shdr> sections() const { return sections_; }
  std::span<const Elf64_Sym> symbols() const { return symbols_; }
  std::string_view Name(const Elf64_Sym& symbol) const { return names_ + symbol.st_name; }

  // 0 if the symbol is in no section.
  size_t SectionOf(const Elf64_Sym& symbol) const {
    if (symbol.st_shndx == SHN_XINDEX) return large_indices_[&symbol - symbols_.data()];
    return symbol.st_shndx < SHN_LORESERVE ? symbol.st_shndx : 0;
  }

  std::string& bytes() { return bytes_; }

 private:
  std::string bytes_;
  std::span<const Elf64_Shdr> sections_;
  std::span<const Elf64_Sym> symbols_;
  std::span<const Elf64_Word> large_indices_;
  const char* names_ = nullptr;
};

// For each section, the units that it or anything it refers to uses.
std::vector<uint8_t> UsesBySection(const Object& object) {
  std::vector<uint8_t> uses(object.sections().size());
  std::vector<std::vector<size_t>> referrers(uses.size());
  std::vector<size_t> changed;
  for (const Elf64_Shdr& section : object.sections()) {
    if (section.sh_type != SHT_RELA || (object.sections()[section.sh_info].sh_flags & SHF_ALLOC) == 0) continue;
    for (const Elf64_Rela& relocation : object.Contents<Elf64_Rela>(section)) {
      const Elf64_Sym& target = object.symbols()[ELF64_R_SYM(relocation.r_info)];
      const std::string_view name = object.Name(target);
      if (name == "belay_uses_cube" || name == "belay_uses_vector") {
        uses[section.sh_info] |= name == "belay_uses_cube" ? kUsesCube : kUsesVector;
        changed.push_back(section.sh_info);
      }
      referrers[object.SectionOf(target)].push_back(section.sh_info);
    }
  }
  while (!changed.empty()) {
    const size_t section = changed.back();
    changed.pop_back();
    for (const size_t referrer : referrers[section]) {
      if ((uses[section] & ~uses[referrer]) != 0) changed.push_back(referrer);
      uses[referrer] |= uses[section];
    }
  }
  return uses;
}

}  // namespace

void RecordKernelUses(const Path& path) {
  Object object(path);
  const std::vector<uint8_t> uses = UsesBySection(object);
  for (const Elf64_Sym& symbol : object.symbols()) {
    const size_t section = object.SectionOf(symbol);
    if (section == 0 || ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT ||
        !object.Name(symbol).starts_with("_ZN5belay17belay_kernel_body"))
      continue;
    object.bytes()[object.sections()[section].sh_offset + symbol.st_value + offsetof(KernelBody, uses)] =
        static_cast<char>(uses[section]);
  }
  WriteFile(path, object.bytes());
}

Strings UndefinedSymbols(const Path& path) {
  const Object object(path);
  Strings names;
  for (const Elf64_Sym& symbol : object.symbols()) {
    if (symbol.st_shndx == SHN_UNDEF) names.emplace_back(object.Name(symbol));
  }
  return names;
}

}  // namespace belay::driver
