//! `graphq devices`.

use crate::Result;
use bytesize::ByteSize;

use super::print;

/// List the GPUs, best first, with the number that --device takes and what each can compute
#[derive(clap::Args)]
pub struct Devices;

impl Devices {
    pub fn run(self) -> Result<()> {
        let devices = crate::devices();
        if devices.is_empty() {
            return print("No GPU was found. One needs a Vulkan, Metal or DirectX 12 driver.");
        }
        for (number, device) in devices.into_iter().enumerate() {
            print(format_args!("{number}: {}", device.name))?;
            print(format_args!("  kind       {}", device.kind))?;
            print(format_args!("  driver     {}", device.driver))?;
            print(format_args!("  binding    {}", ByteSize(device.binding_bytes)))?;
            match device.abilities {
                Ok(abilities) => print(format_args!("  abilities  {}", abilities.join(", ")))?,
                Err(reason) => print(format_args!("  unusable   {reason}"))?,
            }
        }
        Ok(())
    }
}
