#include "platform/windows/job.h"

#include <algorithm>

namespace testberth::platform {

Result<Job> Job::create(DWORD limits) {
  Job job(own(CreateJobObjectW(nullptr, nullptr)));
  if (!job.job_) return fail("cannot create a job object: {}", last_error().message());
  job.set_limits(limits);
  return job;
}

void Job::set_limits(DWORD limits) const {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION information{};
  information.BasicLimitInformation.LimitFlags = limits | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  SetInformationJobObject(handle(), JobObjectExtendedLimitInformation, &information, sizeof information);
}

std::vector<DWORD> Job::process_ids() const {
  constexpr size_t kFirstId = offsetof(JOBOBJECT_BASIC_PROCESS_ID_LIST, ProcessIdList) / sizeof(ULONG_PTR);
  std::vector<ULONG_PTR> buffer(64);
  while (QueryInformationJobObject(handle(), JobObjectBasicProcessIdList, buffer.data(),
                                   static_cast<DWORD>(buffer.size() * sizeof(ULONG_PTR)), nullptr) == 0) {
    if (GetLastError() != ERROR_MORE_DATA) return {};
    buffer.assign(2 * buffer.size(), 0);
  }
  std::vector<DWORD> ids(reinterpret_cast<JOBOBJECT_BASIC_PROCESS_ID_LIST*>(buffer.data())->NumberOfProcessIdsInList);
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = static_cast<DWORD>(buffer[kFirstId + i]);
  return ids;
}

bool Job::has(HANDLE process) const {
  BOOL is_in = FALSE;
  return IsProcessInJob(process, handle(), &is_in) != 0 && is_in != 0;
}

Job::Totals Job::totals() const {
  JOBOBJECT_BASIC_AND_IO_ACCOUNTING_INFORMATION used{};
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION sizes{};
  QueryInformationJobObject(handle(), JobObjectBasicAndIoAccountingInformation, &used, sizeof used, nullptr);
  QueryInformationJobObject(handle(), JobObjectExtendedLimitInformation, &sizes, sizeof sizes, nullptr);
  return {static_cast<Seconds>(used.BasicInfo.TotalUserTime.QuadPart + used.BasicInfo.TotalKernelTime.QuadPart) / 1e7,
          static_cast<Bytes>(used.IoInfo.WriteTransferCount), static_cast<Bytes>(sizes.PeakJobMemoryUsed)};
}

}  // namespace testberth::platform
