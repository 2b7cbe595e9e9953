/* Inspects a platform file without loading it into SimGrid. */
#ifndef EBB_PLATFORM_FILE_PROFILES_H
#define EBB_PLATFORM_FILE_PROFILES_H

/* Whether a host or link of the file has a profile. False if the file cannot be read. */
bool ebb_file_has_profiles(const char *path);

#endif
