//! What the driver's compiler says of a pipeline, through `VK_KHR_pipeline_executable_properties`.

use std::ffi::CStr;

use ash::vk::{self, PipelineExecutableStatisticFormatKHR as Format};

use crate::{Device, Result};

/// The statistics of one executable, of which a pipeline has about one for each stage.
#[derive(Clone, Debug, PartialEq)]
pub struct Statistics {
    /// The stages that it runs.
    pub stages: vk::ShaderStageFlags,
    /// Under the driver's own names. A switch is 0 or 1.
    pub values: Vec<(String, f64)>,
}

/// Empty unless the device was opened to give them.
pub(crate) fn query(device: &Device, pipeline: vk::Pipeline) -> Result<Vec<Statistics>> {
    let Some(driver) = &device.vk().executables else { return Ok(Vec::new()) };
    let info = vk::PipelineInfoKHR::default().pipeline(pipeline);
    // SAFETY: the feature is on, and so the pipeline was made to capture statistics.
    let executables = unsafe { driver.get_pipeline_executable_properties(&info) }?;
    let of_executable = |(index, executable): (u32, &vk::PipelineExecutablePropertiesKHR)| {
        let info =
            vk::PipelineExecutableInfoKHR::default().pipeline(pipeline).executable_index(index);
        // SAFETY: as above, and the index is one of those just listed.
        let found = unsafe { driver.get_pipeline_executable_statistics(&info) }?;
        Ok(Statistics {
            stages: executable.stages,
            values: found.iter().map(named_value).collect(),
        })
    };
    (0..).zip(&executables).map(of_executable).collect()
}

fn named_value(statistic: &vk::PipelineExecutableStatisticKHR) -> (String, f64) {
    // SAFETY: the format says which member of the union the driver wrote.
    let value = unsafe {
        match statistic.format {
            Format::BOOL32 => statistic.value.b32.into(),
            Format::INT64 => statistic.value.i64 as f64,
            Format::UINT64 => statistic.value.u64 as f64,
            _ => statistic.value.f64,
        }
    };
    (statistic.name_as_c_str().map(CStr::to_string_lossy).unwrap_or_default().into(), value)
}
